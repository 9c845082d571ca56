package sim

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/internal/certs"
)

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
