// Package certs makes the certificates of a trial: the tap's, the webhooks' and those of the simulated cert-manager.
package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Pair is a certificate and its private key, in PEM.
type Pair struct{ Cert, Key []byte }

// New is [ForKey] with a new elliptic-curve key. An RSA key, which client-go's helpers make, takes up to a second.
func New(template x509.Certificate, issuer *Pair) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	return ForKey(key, template, issuer)
}

// ForKey returns a certificate under an issuer, or one that signs itself if issuer is nil. It lasts well beyond the
// 90 days before its end in which cert-controller renews a certificate.
func ForKey(key crypto.Signer, template x509.Certificate, issuer *Pair) (pair Pair, err error) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	template.KeyUsage, template.BasicConstraintsValid = x509.KeyUsageDigitalSignature, true
	if template.IsCA {
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	parent := tls.Certificate{Leaf: &template, PrivateKey: key}
	if issuer != nil {
		if parent, err = tls.X509KeyPair(issuer.Cert, issuer.Key); err != nil {
			return Pair{}, err
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		return Pair{}, err
	}
	pair.Cert = pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
	pair.Key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pair, err
}
