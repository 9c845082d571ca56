package webhook

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/internal/certs"
)

// PodFolder is where controller-runtime looks for a certificate in a Pod.
const PodFolder = "/tmp/k8s-webhook-server/serving-certs"

// Certificate is the files of a server's certificate, by name, as a Secret holds them.
type Certificate = map[string]string

// newAuthority returns what signs the subjects' certificates. Its key is RSA, because cert-controller reads no other.
func newAuthority() (certs.Pair, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return certs.Pair{}, err
	}
	return certs.ForKey(key, x509.Certificate{Subject: pkix.Name{CommonName: "reconbench-webhook-ca"}, IsCA: true}, nil)
}

// Issue returns a new certificate that the apiserver will trust for each of the webhooks.
func (h *Hooks) Issue() (Certificate, error) {
	names, ca := []string{"localhost"}, h.Front.authority
	for _, s := range h.services {
		short := s.Name + "." + s.Namespace
		names = append(names, s.Name, short, short+".svc", short+".svc.cluster.local")
	}
	pair, err := certs.New(x509.Certificate{
		Subject: pkix.Name{CommonName: "reconbench-webhook"}, DNSNames: names, IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &ca)
	return Certificate{"ca.crt": string(ca.Cert), "ca.key": string(ca.Key), corev1.TLSCertKey: string(pair.Cert), corev1.TLSPrivateKeyKey: string(pair.Key)}, err
}
