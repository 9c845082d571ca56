package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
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
	if t.webhooks.front == nil {
		return nil
	}
	t.webhooks.issued, err = t.webhooks.front.Issue(lists.Map(t.Versions, func(v Version) *webhook.Hooks { return v.Hooks })...)
	for _, v := range t.Versions {
		if err != nil || v.CertSecret == "" {
			continue
		}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: t.place.Namespace, Name: v.CertSecret}}
		secret.StringData = maps.Clone(t.webhooks.issued)
		// Its manifests may have an empty one, or the simulator may have filled it for a Certificate.
		if err = t.admin.Create(t.ctx, secret); apierrors.IsAlreadyExists(err) {
			err = t.admin.Patch(t.ctx, secret, client.Merge)
		}
	}
	return err
}

func (t *trial) webhookPort() int { return cmp.Or(t.version.Load().WebhookPort, t.place.WebhookPort) }

func (t *trial) dialWebhooks() (net.Conn, error) {
	return t.sandbox.Dial(t.ctx, "tcp", loopback(t.webhookPort()))
}

// restartForCertificate starts a subject again that has stored its own certificate and then ended, in order to be
// restarted with it. It does so once, and reports whether it did.
func (t *trial) restartForCertificate(s *subject) bool {
	if s.version.CertSecret == "" || s.number > 1 || s.isReady() || !s.process.Succeeded() {
		return false
	}
	now, err := t.readContainer(s.version)
	if err != nil || maps.Equal(now.Data[pod.Ref{Kind: pod.Secret, Name: s.version.CertSecret}], t.webhooks.issued) || t.renewVolumes() != nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recordExit(s, true)
	t.stop(s, 0)
	if err := t.startAgain(); err != nil {
		t.abort(err)
	} else {
		close(s.stopped)
	}
	return true
}

func (t *trial) servingWebhooks(ctx context.Context) error {
	edited, err := t.version.Load().Hooks.Check(ctx, t.admin, t.dialWebhooks)
	if edited {
		t.webhooks.crdEdited.CompareAndSwap(nil, new(time.Now()))
	}
	return err
}

// awaitWebhooksSteady keeps the workload back while a subject that has settled still changes its certificate.
func (t *trial) awaitWebhooksSteady() error {
	if t.Versions[0].Hooks == nil {
		return nil
	}
	if err := retry(t.ctx, t.Versions[0].ReadyTimeout, t.servingWebhooks); err != nil {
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
