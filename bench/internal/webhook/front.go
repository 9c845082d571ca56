// Package webhook connects the apiserver to a subject's admission and conversion webhooks.
//
// The apiserver calls a [Front], whose ports and authority last for a whole run. A CRD that names them is therefore
// the same in every trial, and the control plane can be reused.
package webhook

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/reconbench/reconbench/bench/internal/relay"
	"github.com/reconbench/reconbench/internal/certs"
)

const (
	loopback = "127.0.0.1"
	// longestHold is the longest time-out that a webhook may have.
	longestHold = 30 * time.Second
	redial      = 10 * time.Millisecond
)

// Front stands between the apiserver and the subject of each trial in turn. A nil Front passes nothing on.
type Front struct {
	// There are two because a subject that is down must fail admission at once, whereas a conversion that fails makes
	// the apiserver drop its cache and every watch.
	admission, conversion *relay.Relay
	authority             certs.Pair
	// subject is nil, or holds nil, to refuse every call.
	subject        atomic.Pointer[Dial]
	holdsAdmission atomic.Bool
}

// Open returns a front that refuses calls until it is aimed.
func Open() (*Front, error) {
	f := &Front{}
	key, err := rsa.GenerateKey(rand.Reader, 2048) // cert-controller reads no other kind.
	if err == nil {
		f.authority, err = certs.ForKey(key, x509.Certificate{Subject: pkix.Name{CommonName: "reconbench-webhook-ca"}, IsCA: true}, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("making the webhooks' authority: %w", err)
	}
	if f.admission, err = f.listen(f.holdsAdmission.Load); err != nil {
		return nil, err
	}
	if f.conversion, err = f.listen(func() bool { return true }); err != nil {
		return nil, errors.Join(err, f.admission.Close())
	}
	return f, nil
}

// listen can hold calls while nothing listens in the subject, so that they outlast a restart, as with a second replica.
func (f *Front) listen(holds func() bool) (*relay.Relay, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, fmt.Errorf("listening for webhook calls: %w", err)
	}
	return relay.Serve(listener, func(ctx context.Context) (net.Conn, error) {
		for deadline := time.Now().Add(longestHold); ; time.Sleep(redial) {
			subject := f.subject.Load()
			if subject == nil || *subject == nil || ctx.Err() != nil {
				return nil, net.ErrClosed
			}
			if conn, err := (*subject)(); err == nil || !holds() || time.Now().After(deadline) {
				return conn, err
			}
		}
	}), nil
}

// Dial connects to the subject's webhook server.
type Dial func() (net.Conn, error)

// Aim sends all calls to a subject, or refuses them if that is nil. Admission calls are not held.
func (f *Front) Aim(subject Dial) {
	if f != nil {
		f.holdsAdmission.Store(false)
		f.subject.Store(&subject)
	}
}

// HoldAdmission says whether admission calls wait while nothing listens. Conversions always do.
func (f *Front) HoldAdmission(hold bool) {
	if f != nil {
		f.holdsAdmission.Store(hold)
	}
}

// HangUp ends the connections that have carried nothing for a while, and waits for the subject to close them.
func (f *Front) HangUp(idle time.Duration) {
	if f != nil {
		f.admission.HangUp(idle)
		f.conversion.HangUp(idle)
	}
}

// Close ends every connection, and frees the ports.
func (f *Front) Close() {
	if f != nil {
		_, _ = f.admission.Close(), f.conversion.Close() // Nothing is lost with a listener.
	}
}
