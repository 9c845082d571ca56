// Package webhook connects the apiserver to a subject's admission and conversion webhooks.
//
// The apiserver calls a [Front], whose ports and authority last for a whole run. A CRD that names them is therefore
// the same in every trial, and the control plane can be reused.
package webhook

import (
	"fmt"
	"net"
	"time"

	"github.com/reconbench/reconbench/internal/certs"
)

// Front stands between the apiserver and the subject of each trial in turn. A nil Front passes nothing on.
type Front struct {
	// There are two because a subject that is down must fail admission at once, whereas a conversion that fails makes
	// the apiserver drop its cache and every watch.
	admission, conversion relay
	authority             certs.Pair
}

// Open returns a front that refuses calls until it is aimed.
func Open() (f *Front, err error) {
	f = &Front{}
	if f.authority, err = newAuthority(); err != nil {
		return nil, fmt.Errorf("making the webhooks' authority: %w", err)
	}
	for _, r := range []*relay{&f.admission, &f.conversion} {
		if err := r.open(); err != nil {
			f.Close()
			return nil, fmt.Errorf("listening for webhook calls: %w", err)
		}
	}
	f.conversion.holds.Store(true)
	return f, nil
}

// Dial connects to the subject's webhook server.
type Dial func() (net.Conn, error)

// Aim sends all calls to a subject, or refuses them if that is nil. Admission calls are not held.
func (f *Front) Aim(subject Dial) {
	if f != nil {
		f.admission.holds.Store(false)
		f.admission.target.Store(&subject)
		f.conversion.target.Store(&subject)
	}
}

// HoldAdmission says whether admission calls wait while nothing listens. Conversions always do.
func (f *Front) HoldAdmission(hold bool) {
	if f != nil {
		f.admission.holds.Store(hold)
	}
}

// HangUp ends the connections that have carried nothing for a while, and waits for the subject to close them.
func (f *Front) HangUp(idle time.Duration) {
	if f != nil {
		f.admission.hangUp(idle)
		f.conversion.hangUp(idle)
	}
}

// Close ends every connection, and frees the ports.
func (f *Front) Close() {
	if f != nil {
		f.admission.close()
		f.conversion.close()
	}
}
