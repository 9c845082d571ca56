package webhook

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/lists"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/certs"
)

// Install creates the admission configurations, and each Service that is called by name as an alias of loopback.
// It replaces those of an earlier version if they differ. Either may be nil.
func (h *Hooks) Install(ctx context.Context, c client.Client, earlier *Hooks) error {
	h, earlier = cmp.Or(h, &Hooks{}), cmp.Or(earlier, &Hooks{})
	if reflect.DeepEqual(h.configurations, earlier.configurations) && slices.Equal(h.services, earlier.services) {
		return nil
	}
	for _, configuration := range earlier.configurations {
		if err := client.IgnoreNotFound(c.Delete(ctx, configuration.DeepCopy())); err != nil {
			return fmt.Errorf("%s: %w", configuration.GetName(), err)
		}
	}
	for _, name := range h.services {
		alias := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: loopback},
		}
		err := client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name.Namespace}}))
		if err == nil {
			err = client.IgnoreNotFound(c.Delete(ctx, alias)) // The subject's manifests may have the real one.
		}
		if err == nil {
			err = c.Create(ctx, alias)
		}
		if err != nil {
			return fmt.Errorf("the Service %s: %w", name, err)
		}
	}
	for _, configuration := range h.configurations {
		if err := c.Create(ctx, configuration.DeepCopy()); err != nil {
			return fmt.Errorf("%s: %w", configuration.GetName(), err)
		}
	}
	return nil
}

// Check fails unless the apiserver could call the subject now. A subject that makes its own certificate
// changes the webhooks' caBundle too, so they are read anew. edited is set if it has changed a CRD.
func (h *Hooks) Check(ctx context.Context, c client.Reader, subject Dial) (edited bool, err error) {
	clients, edited, err := h.current(ctx, c)
	if err != nil || len(clients) == 0 {
		return edited, err
	}
	chain, err := certificatesOf(subject)
	if err != nil {
		return edited, fmt.Errorf("%s: pass it {{.WebhookPort}}, or set webhookPort to its own: %w", result.NoWebhookServer, err)
	}
	for _, config := range clients {
		if err := verify(chain, config); err != nil {
			return edited, fmt.Errorf("the apiserver would not trust its webhooks: pass it {{.CertDir}}, or set certSecret if it makes its own certificate: %w", err)
		}
	}
	return edited, nil
}

// certificatesOf verifies nothing, because the subject would log a handshake that fails.
func certificatesOf(subject Dial) ([]*x509.Certificate, error) {
	tcp, err := subject()
	if err != nil {
		return nil, err
	}
	conn := tls.Client(tcp, &tls.Config{InsecureSkipVerify: true})
	defer conn.Close()
	if err := errors.Join(conn.SetDeadline(time.Now().Add(time.Second)), conn.Handshake()); err != nil {
		return nil, err
	}
	return conn.ConnectionState().PeerCertificates, nil
}

func verify(chain []*x509.Certificate, config *clientConfig) error {
	options := x509.VerifyOptions{DNSName: loopback, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	if s := config.Service; s != nil {
		options.DNSName = s.Name + "." + s.Namespace + ".svc"
	}
	options.Roots.AppendCertsFromPEM(config.CABundle)
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}

// current returns how the apiserver calls each webhook.
func (h *Hooks) current(ctx context.Context, c client.Reader) (clients []*clientConfig, edited bool, err error) {
	for _, given := range h.configurations {
		stored := given.DeepCopy()
		if err := c.Get(ctx, client.ObjectKey{Name: given.GetName()}, stored); err != nil {
			return nil, false, err
		}
		for _, hook := range Of(stored) {
			config, _ := admissionOf(hook) // The apiserver has accepted it.
			clients = append(clients, config)
		}
	}
	for _, given := range h.CRDs {
		if conversionOf(given) == nil {
			continue
		}
		stored, crd := &unstructured.Unstructured{}, &apiextensionsv1.CustomResourceDefinition{}
		stored.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		if err := c.Get(ctx, client.ObjectKey{Name: given.Name}, stored); err != nil {
			return nil, false, err
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, crd); err != nil {
			return nil, false, err
		}
		if edited = edited || crd.Generation > 1; Converts(crd) {
			clients = append(clients, conversionOf(crd))
		}
	}
	return clients, edited, nil
}

// PodFolder is where controller-runtime looks for a certificate in a Pod.
const PodFolder = "/tmp/k8s-webhook-server/serving-certs"

// Issue returns a new certificate that the apiserver will trust for each of some webhooks, as a Secret holds its files.
func (f *Front) Issue(hooks ...*Hooks) (map[string]string, error) {
	names, ca := []string{"localhost"}, f.authority
	for _, s := range slices.Concat(lists.Map(hooks, func(h *Hooks) []types.NamespacedName { return cmp.Or(h, &Hooks{}).services })...) {
		short := s.Name + "." + s.Namespace
		names = append(names, s.Name, short, short+".svc", short+".svc.cluster.local")
	}
	pair, err := certs.New(x509.Certificate{
		Subject: pkix.Name{CommonName: "reconbench-webhook"}, DNSNames: names, IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &ca)
	return map[string]string{"ca.crt": string(ca.Cert), "ca.key": string(ca.Key), corev1.TLSCertKey: string(pair.Cert), corev1.TLSPrivateKeyKey: string(pair.Key)}, err
}
