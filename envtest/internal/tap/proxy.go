// Package tap is a proxy in front of the apiserver that counts requests and injects faults.
package tap

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"sync/atomic"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/sets"
	metadataclient "k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// maxStreams lets a client keep to one connection, as it would with the apiserver.
const maxStreams = 1000

// Options configure a Proxy.
type Options struct {
	// Upstream is the apiserver. Without a Fence, it must have a client certificate.
	Upstream *rest.Config
	Seed     uint64
	// Revision returns the highest resourceVersion that the cluster has given out.
	Revision func(context.Context) (uint64, error)
	// Fence, if not empty, lists the only namespaces that may be written to. Revision is then not used.
	Fence []string
	// ClusterIP is that of the Service kubernetes.
	ClusterIP netip.Addr
}

// Account is a user's name, and a token that the apiserver takes for that user.
type Account struct{ User, Token string }

// holder is who the requests come from. token is what admits them to the tap.
type holder struct {
	Account
	token     string
	transport http.RoundTripper
}

// Proxy serves on loopback, over TLS and HTTP/2, to holders of its token. Its methods are safe for concurrent use.
type Proxy struct {
	upstream *url.URL
	// The transports have the credential of Upstream's user, and none.
	transport, anonymous http.RoundTripper
	fence                *fence // nil on a cluster that is all ours
	holder               atomic.Pointer[holder]
	revision             func(context.Context) (uint64, error)
	server               *http.Server
	serving              sync.WaitGroup
	address              net.Addr
	authority            []byte

	buffers buffers
	ledger  ledger
	injector
	*watches
	listener atomic.Pointer[Listener]
}

// Start returns a Proxy that is listening.
func Start(o Options) (*Proxy, error) {
	p := &Proxy{revision: o.Revision, injector: injector{seed: o.Seed}}
	p.watches = &watches{streams: sets.New[*stream](), expired: map[scope]int{}, changed: make(chan struct{})}
	p.ledger.totals = map[Outcome]Totals{}
	if err := p.connect(o); err != nil {
		return nil, err
	}
	pair, err := selfSign(o.ClusterIP)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p.address, p.authority = listener.Addr(), pair.Cert
	p.ActAs(Account{})
	p.server = &http.Server{
		Handler:   http.HandlerFunc(p.serve),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
		HTTP2:     &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	p.Serve(listener)
	return p, nil
}

// ActAs gives the tap a new holder, with a new [Proxy.Kubeconfig]. The zero Account is Upstream's user, and no other can
// go with a Fence.
func (p *Proxy) ActAs(account Account) {
	h := &holder{account, newToken(account), p.transport}
	if account.Token != "" {
		h.transport = p.anonymous // A client certificate would win over the token.
	}
	p.holder.Store(h)
}

// Serve answers on a listener until Stop.
func (p *Proxy) Serve(l net.Listener) {
	p.serving.Go(func() { _ = p.server.ServeTLS(l, "", "") })
}

// connect leaves compression to the two ends: the client gets the very bytes it asked for.
func (p *Proxy) connect(o Options) (err error) {
	if p.upstream, _, err = rest.DefaultServerUrlFor(o.Upstream); err != nil {
		return err
	}
	if len(o.Fence) == 0 {
		clientTLS, err := rest.TLSConfigFor(o.Upstream)
		serverTLS, serverErr := rest.TLSConfigFor(rest.AnonymousClientConfig(o.Upstream))
		p.transport = &http.Transport{TLSClientConfig: clientTLS, ForceAttemptHTTP2: true, DisableCompression: true}
		p.anonymous = &http.Transport{TLSClientConfig: serverTLS, ForceAttemptHTTP2: true, DisableCompression: true}
		return cmp.Or(err, serverErr)
	}
	// client-go's own transport knows every sort of credential, exec plugins included.
	cfg := rest.CopyConfig(o.Upstream)
	cfg.DisableCompression = true
	if p.transport, err = rest.TransportFor(cfg); err != nil {
		return err
	}
	p.fence = &fence{namespaces: o.Fence}
	p.fence.objects, err = metadataclient.NewForConfig(cfg)
	return err
}

// Kubeconfig leads a client through the proxy, with an administrator's rights or a ServiceAccount's. Its credential is
// of no use at the apiserver or at another proxy.
//
// It holds all that a Pod is given: the server's address, its CA certificate and a bearer token. A ServiceAccount's
// token has the claims of a real one. The certificate is also valid for the names and the cluster IP of the
// Service kubernetes.
func (p *Proxy) Kubeconfig() []byte { return kubeconfig(p.address, p.authority, p.holder.Load().token) }

// Address is where it listens.
func (p *Proxy) Address() *net.TCPAddr { return p.address.(*net.TCPAddr) }

// Take returns what was counted since the last Take. A request counts before its reply reaches the client, so a
// watch counts when it opens, and its bytes as they flow.
func (p *Proxy) Take() Usage { return Usage{Requests: p.ledger.take(), OpenWatches: p.count()} }

// Peek returns how many requests the next Take has so far, and how many watches are open.
func (p *Proxy) Peek() (requests int64, watches int) { return p.ledger.requests(), p.count() }

// Listen replaces the listener.
func (p *Proxy) Listen(l Listener) { p.listener.Store(&l) }

// Stop closes the proxy and its connections.
func (p *Proxy) Stop() {
	_ = p.server.Close() // only fails for a listener that is already closed
	p.serving.Wait()
	utilnet.CloseIdleConnectionsFor(p.transport)
	utilnet.CloseIdleConnectionsFor(p.anonymous)
}
