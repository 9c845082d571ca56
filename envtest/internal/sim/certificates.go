package sim

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"net"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/certs"
)

var (
	certManagerAPI  = schema.GroupVersion{Group: "cert-manager.io", Version: "v1"}
	certificateKind = kube.NewKind(certManagerAPI, "Certificate", "certificates", namespaced)
	issuerKind      = kube.NewKind(certManagerAPI, "Issuer", "issuers", namespaced)
	certificateCRD  = cache.NewObjectName("", certificateKind.Resource.GroupResource().String())
)

// certificate is what is read of cert-manager's kind.
type certificate struct {
	Spec   certificateSpec
	Status struct{ Conditions []metav1.Condition }
}

type certificateSpec struct {
	SecretName, CommonName string
	DNSNames               []string
	IPAddresses            []net.IP
	IsCA                   bool
	IssuerRef              struct{ Name, Kind string }
	SecretTemplate         struct{ Labels, Annotations map[string]string }
}

// readCertificate reports false for a malformed one, which a CRD without a schema lets in.
func readCertificate(obj *unstructured.Unstructured) (c certificate, ok bool) {
	err := json.Unmarshal(kube.JSON(obj.Object), &c)
	return c, err == nil && c.Spec.SecretName != ""
}

// certManager gives each Certificate its Secret and its Ready condition.
type certManager struct {
	*cluster
	certificates mirror[*unstructured.Unstructured]
	root         func() (keyPair, error)
}

// addCertManager watches nothing until the cluster has the CRD.
func (c *cluster) addCertManager() {
	cm := &certManager{cluster: c}
	cm.root = sync.OnceValues(func() (keyPair, error) { return sign(certificateSpec{CommonName: "simulated-ca", IsCA: true}, nil) })
	cm.certificates = newMirror(c, certificateKind, &unstructured.Unstructured{}, listWatch(c.Dynamic.Resource(certificateKind.Resource)), func(obj *unstructured.Unstructured) []string {
		wanted, _ := readCertificate(obj)
		return []string{cache.NewObjectName(obj.GetNamespace(), wanted.Spec.SecretName).String()}
	})
	l := reconcile(c.tasks, cm.certificates, unlessDeleted(cm.sync))
	secrets := c.metadataMirror(secretKind)
	secrets.handle(func(old, now *metav1.PartialObjectMetadata) {
		wake(l, cm.certificates.find(keyOf(latest(old, now)))...)
		if old == nil { // It may be an Issuer's CA.
			l.retryFailed()
		}
	})
	watch := sync.OnceFunc(func() {
		c.tasks.Go(func() { cm.certificates.run(c.tasks.life) })
		c.tasks.Go(func() { secrets.run(c.tasks.life) })
	})
	c.crds.handle(func(_, now *apiextensionsv1.CustomResourceDefinition) {
		if _, served := kube.CustomKind(now); served && now.Name == certificateCRD.Name {
			watch()
		}
	})
}

func (cm *certManager) sync(ctx context.Context, obj *unstructured.Unstructured) (time.Duration, error) {
	wanted, ok := readCertificate(obj)
	if !ok {
		return 0, nil
	}
	if err := cm.fillSecret(ctx, cache.MetaObjectToName(obj), wanted.Spec); err != nil {
		return 0, err
	}
	return 0, cm.markReady(ctx, obj, wanted.Status.Conditions)
}

func (cm *certManager) fillSecret(ctx context.Context, name cache.ObjectName, spec certificateSpec) error {
	secrets := cm.CoreV1().Secrets(name.Namespace)
	secret, err := secrets.Get(ctx, spec.SecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: spec.SecretName}, Type: corev1.SecretTypeTLS}
	} else if err != nil || len(secret.Data[corev1.TLSCertKey]) > 0 {
		return err
	}
	issuer, err := cm.issuerOf(ctx, name.Namespace, spec)
	if err != nil {
		return err
	}
	pair, err := sign(spec, issuer)
	if err != nil {
		return err
	}
	secret = withData(secret, pair)
	secret.Labels, secret.Annotations = labels.Merge(secret.Labels, spec.SecretTemplate.Labels), labels.Merge(secret.Annotations, spec.SecretTemplate.Annotations)
	secret.Annotations["cert-manager.io/certificate-name"] = name.Name
	if secret.UID == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	return err
}

// issuerOf returns the CA that an Issuer names. The simulator's own stands in for any other issuer, or an absent one.
func (cm *certManager) issuerOf(ctx context.Context, namespace string, spec certificateSpec) (keyPair, error) {
	if ref := spec.IssuerRef; ref.Name == "" || cmp.Or(ref.Kind, issuerKind.Kind) != issuerKind.Kind {
		return cm.root()
	}
	issuer, err := cm.Dynamic.Resource(issuerKind.Resource).Namespace(namespace).Get(ctx, spec.IssuerRef.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return cm.root()
	} else if err != nil {
		return nil, err
	}
	name, _, _ := unstructured.NestedString(issuer.Object, "spec", "ca", "secretName")
	if name == "" {
		return cm.root()
	}
	secret, err := cm.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return withData(secret, nil).Data, nil // never nil, so that an empty Secret fails to sign
}

func (cm *certManager) markReady(ctx context.Context, obj *unstructured.Unstructured, conditions []metav1.Condition) error {
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Ready", Message: "Certificate is up to date and has not expired", ObservedGeneration: obj.GetGeneration()}
	crd, ok := cm.crds.get(certificateCRD)
	if !ok || !meta.SetStatusCondition(&conditions, ready) {
		return nil
	}
	subresource := []string{"status"}
	if served, _ := apihelpers.GetSubresourcesForVersion(crd, certificateKind.Version); served == nil || served.Status == nil {
		subresource = nil
		meta.FindStatusCondition(conditions, ready.Type).ObservedGeneration++ // This very write raises the generation.
	}
	patch := kube.JSON(map[string]any{"metadata": metadataPatch{ResourceVersion: obj.GetResourceVersion()}, "status": map[string]any{"conditions": conditions}})
	reply, err := cm.Dynamic.Resource(certificateKind.Resource).Namespace(obj.GetNamespace()).Patch(ctx, obj.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, subresource...)
	if err == nil {
		cm.certificates.awaitWrite(ctx, reply)
	}
	return err
}

const caKey = "ca.crt"

// keyPair is the data of a TLS Secret: a certificate with its chain, its key, and the root.
type keyPair map[string][]byte

// sign returns a new pair under an issuer, or one that signs itself if issuer is nil.
func sign(spec certificateSpec, issuer keyPair) (keyPair, error) {
	var parent *certs.Pair
	if issuer != nil {
		parent = &certs.Pair{Cert: issuer[corev1.TLSCertKey], Key: issuer[corev1.TLSPrivateKeyKey]}
	}
	pair, err := certs.New(x509.Certificate{
		Subject: pkix.Name{CommonName: spec.CommonName}, DNSNames: spec.DNSNames, IPAddresses: spec.IPAddresses, IsCA: spec.IsCA,
	}, parent)
	chain, root := pair.Cert, issuer[corev1.TLSCertKey]
	if len(issuer[caKey]) > 0 && !bytes.Equal(issuer[caKey], root) { // The issuer is an intermediate.
		chain, root = append(chain, root...), issuer[caKey]
	}
	return keyPair{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: pair.Key, caKey: root}, err
}
