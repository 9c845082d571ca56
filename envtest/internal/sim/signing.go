package sim

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"
)

const caKey = "ca.crt"

// keyPair is the data of a TLS Secret: a certificate with its chain, its key, and the root.
type keyPair map[string][]byte

// sign returns a new pair under an issuer, or one that signs itself if issuer is nil. Its key is always an
// elliptic-curve one: an RSA key would take a noticeable share of the machine from the subject.
func sign(spec certificateSpec, issuer keyPair) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: spec.CommonName}, DNSNames: spec.DNSNames, IPAddresses: spec.IPAddresses,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, IsCA: spec.IsCA, BasicConstraintsValid: true,
	}
	if spec.IsCA {
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	parent := tls.Certificate{Leaf: template, PrivateKey: key}
	if issuer != nil {
		if parent, err = tls.X509KeyPair(issuer[corev1.TLSCertKey], issuer[corev1.TLSPrivateKeyKey]); err != nil {
			return nil, err
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		return nil, err
	}
	chain, root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), issuer[corev1.TLSCertKey]
	if len(issuer[caKey]) > 0 && !bytes.Equal(issuer[caKey], root) { // The issuer is an intermediate.
		chain, root = append(chain, root...), issuer[caKey]
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return keyPair{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: keyPEM, caKey: root}, err
}
