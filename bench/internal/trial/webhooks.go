package trial

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/webhook"
)

// crdReload is how long a change to a CRD disturbs its watchers. The apiserver ends their watches after a second, and
// client-go lists again up to 1.6 s later.
const crdReload = 3 * time.Second

// webhooks is the state of a subject's webhooks in a trial. It is zero if the subject needs no certificate.
type webhooks struct {
	front *webhook.Front
	// unlink removes the link at [webhook.PodFolder], and unlinked says why there is none.
	unlink   func()
	unlinked error
	// crdEdited is when the subject was first seen to have changed a CRD.
	crdEdited atomic.Pointer[time.Time]

	issued webhook.Certificate
	// mu is held while the certificate's files are written.
	mu sync.Mutex
}

func (t *trial) installWebhooks() (err error) {
	w := &t.webhooks
	if w.issued, err = t.Install.Hooks.Issue(); err != nil {
		return err
	}
	if err := t.mount(w.issued); err != nil {
		return err
	}
	if t.Install.LinkCertDir {
		// The program may not need it, so a failure is told only if the subject does not start.
		w.unlink, w.unlinked = webhook.Link(webhook.PodFolder, t.place.CertDir)
	}
	if t.Install.CertSecret != "" {
		if err := t.followCertSecret(); err != nil {
			return fmt.Errorf("the Secret %s: %w", t.Install.CertSecret, err)
		}
	}
	w.front = t.Install.Hooks.Front
	w.front.Aim(t.place.WebhookPort)
	return t.Install.Hooks.Install(t.ctx, t.admin)
}

func (t *trial) closeWebhooks() {
	t.webhooks.front.Aim(0)
	if t.webhooks.unlink != nil {
		t.webhooks.unlink()
	}
}

func (t *trial) mount(certificate webhook.Certificate) error {
	t.webhooks.mu.Lock()
	defer t.webhooks.mu.Unlock()
	return certificate.Write(t.place.CertDir)
}

func (t *trial) certSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: t.place.Namespace, Name: t.Install.CertSecret}}
}

// followCertSecret creates the Secret, and keeps the certificate's folder like it, as a kubelet would. cert-controller
// replaces any authority that lacks a name which only the program knows, and then serves what it finds in the folder.
func (t *trial) followCertSecret() error {
	secret := t.certSecret()
	if err := client.IgnoreNotFound(t.admin.Delete(t.ctx, secret)); err != nil { // Its manifests may have an empty one.
		return err
	}
	secret.Data = t.webhooks.issued
	secret = secret.DeepCopy() // The reply overwrites it.
	if err := t.admin.Create(t.ctx, secret); apierrors.IsAlreadyExists(err) { // The simulator has issued it again for a Certificate.
		if err := t.admin.Patch(t.ctx, secret, client.Merge); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	changes, err := watchtools.NewRetryWatcherWithContext(t.ctx, secret.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, from metav1.ListOptions) (watch.Interface, error) {
			return t.admin.Watch(ctx, &corev1.SecretList{}, &client.ListOptions{Raw: &from, Namespace: secret.Namespace})
		},
	})
	if err != nil {
		return err
	}
	t.tasks.Go(func() {
		for event := range changes.ResultChan() {
			if now, ok := event.Object.(*corev1.Secret); ok && now.Name == secret.Name {
				if err := t.mount(now.Data); err != nil {
					t.abort(fmt.Errorf("writing the subject's certificate: %w", err))
				}
			}
		}
	})
	return nil
}

// restartForCertificate starts a subject again that has stored its own certificate and then ended, in order to be
// restarted with it. It does so once, and reports whether it did.
func (t *trial) restartForCertificate(s *subject) bool {
	if t.Install.CertSecret == "" || s.number > 1 || s.isReady() || !s.process.Succeeded() {
		return false
	}
	secret := t.certSecret()
	if t.admin.Get(t.ctx, client.ObjectKeyFromObject(secret), secret) != nil ||
		reflect.DeepEqual(webhook.Certificate(secret.Data), t.webhooks.issued) || t.mount(secret.Data) != nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recordExit(s, true)
	t.stop(s, 0)
	if err := t.launch(); err != nil {
		t.abort(err)
	} else {
		close(s.stopped)
	}
	return true
}

func (t *trial) servingWebhooks(ctx context.Context) error {
	edited, err := t.Install.Hooks.Check(ctx, t.admin, loopback(t.place.WebhookPort))
	if edited {
		t.webhooks.crdEdited.CompareAndSwap(nil, new(time.Now()))
	}
	return err
}

// awaitWebhooksSteady keeps the workload back while a subject that has settled still changes its certificate.
func (t *trial) awaitWebhooksSteady() error {
	if t.Install.CertSecret == "" {
		return nil
	}
	if err := retry(t.ctx, t.ReadyTimeout, t.servingWebhooks); err != nil {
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
