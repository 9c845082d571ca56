package tap

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"net"
	"net/netip"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/reconbench/reconbench/internal/certs"
)

const name = "reconbench-tap"

// newToken keeps the header and claims of an account's token, from which some programs learn who they are. Its
// signature is random, so that only this tap takes it.
func newToken(account Account) string {
	unsigned := account.Token[:strings.LastIndex(account.Token, ".")+1]
	return unsigned + base64.RawURLEncoding.EncodeToString([]byte(rand.Text()))
}

func selfSign(clusterIP netip.Addr) (certs.Pair, error) {
	return certs.New(x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), clusterIP.AsSlice()},
		DNSNames:    []string{"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:        true,
	}, nil)
}

func kubeconfig(address net.Addr, authority []byte, token string) []byte {
	data, _ := clientcmd.Write(api.Config{ // API types always encode.
		Clusters:       map[string]*api.Cluster{name: {Server: "https://" + address.String(), CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return data
}
