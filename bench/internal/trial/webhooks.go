package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reconbench/reconbench/internal/lists"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/pod"
)

// crdReload is how long a change to a CRD disturbs its watchers. The apiserver ends their watches after a second, and
// client-go lists again up to 1.6 s later.
const crdReload = 3 * time.Second

// webhooks is the state of a subject's webhooks in a trial. It is zero if the subject needs no certificate.
type webhooks struct {
	front *webhook.Front
	// crdEdited is when the subject was first seen to have changed a CRD.
	crdEdited atomic.Pointer[time.Time]
	issued    map[string]string
}

// issueCertificate also stores it in the Secret that the subject manages. cert-controller replaces any authority that
// lacks a name which only the program knows, and then serves what it finds in its volume.
func (t *trial) issueCertificate() (err error) {
	hooks := lists.Map(t.Versions, hooksOf)
	if cmp.Or(hooks...) == nil {
		return nil
	}
	t.webhooks.front = cmp.Or(hooks...).Front
	t.webhooks.issued, err = t.webhooks.front.Issue(hooks...)
	for _, v := range slices.Concat(t.Versions...) {
		if err != nil || v.CertSecret == "" {
			continue
		}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(v.Namespace, metav1.NamespaceDefault), Name: v.CertSecret}}
		secret.StringData = maps.Clone(t.webhooks.issued)
		// Its manifests may have an empty one, or the simulator may have filled it for a Certificate.
		if err = t.admin.Create(t.ctx, secret); apierrors.IsAlreadyExists(err) {
			err = t.admin.Patch(t.ctx, secret, client.Merge)
		}
	}
	return err
}

func (in *instance) webhookPort() int {
	return cmp.Or(in.version.Load().WebhookPort, in.place.WebhookPort)
}

// hooksOf returns those that a version's processes share, or nil.
func hooksOf(processes []Version) *webhook.Hooks {
	return cmp.Or(lists.Map(processes, func(v Version) *webhook.Hooks { return v.Hooks })...)
}

// dialAny reaches the first replica that answers, as a Service would.
func (t *trial) dialAny() (conn net.Conn, err error) {
	err = net.ErrClosed
	for _, in := range t.instances {
		if err != nil && in.version.Load().ServesWebhooks {
			conn, err = in.dialWebhooks()
		}
	}
	return conn, err
}

func (in *instance) dialWebhooks() (net.Conn, error) {
	return in.sandbox.Dial(in.ctx, "tcp", loopback(in.webhookPort()))
}

// restartForCertificate starts a subject again that has stored its own certificate and then ended, in order to be
// restarted with it. It does so once, and reports whether it did.
func (in *instance) restartForCertificate(s *subject) bool {
	if s.version.CertSecret == "" || s.number > 1 || s.isReady() || !s.process.Succeeded() {
		return false
	}
	now, err := in.readContainer(s.version)
	if err != nil || maps.Equal(now.Data[pod.Ref{Kind: pod.Secret, Name: s.version.CertSecret}], in.webhooks.issued) || in.renewVolumes() != nil {
		return false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.recordExit(s, true)
	in.stop(s, 0)
	in.subject = nil
	if err := in.startAgain(); err != nil {
		in.abort(err)
	} else {
		close(s.stopped)
	}
	return true
}

func (in *instance) servingWebhooks(ctx context.Context) error {
	edited, err := in.version.Load().Hooks.Check(ctx, in.admin, in.dialWebhooks)
	if edited {
		in.webhooks.crdEdited.CompareAndSwap(nil, new(time.Now()))
	}
	return err
}

// awaitWebhooksSteady keeps the workload back while a subject that has settled still changes its certificate.
func (t *trial) awaitWebhooksSteady() error {
	in, serves := lists.Find(t.instances, func(in *instance) bool { return in.versions[0].ServesWebhooks && in.isAmong(t.Versions[0]) })
	if !serves {
		return nil
	}
	if err := retry(t.ctx, in.versions[0].ReadyTimeout, in.servingWebhooks); err != nil {
		return fmt.Errorf("the subject's webhooks stopped working: %w", err)
	}
	edited := t.webhooks.crdEdited.Load()
	if edited == nil {
		return nil
	}
	if err := sleep(t.ctx, time.Until(edited.Add(crdReload))); err != nil {
		return err
	}
	return t.Settle(t.ctx, startupTimeout)
}
