package tap

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/history"
)

const (
	// maxBody is well above what the apiserver accepts, so that its refusal is the one that is seen.
	maxBody = 16 << 20
	// statusClientLeft is the customary status for a request whose client did not wait for a reply.
	statusClientLeft = 499
)

var requestParser = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// exchange is one request on its way, and the writer of its reply, whose bytes it counts.
type exchange struct {
	http.ResponseWriter
	// Request is what a listener is told. It fills as the exchange goes on.
	history.Request
	proxy *Proxy
	info  *request.RequestInfo
	query url.Values
	began time.Time
	// mayStore is set for a write that is no dry run, and unchanged for an update or a patch that stored nothing.
	mayStore, unchanged bool
	// baseline gives a resourceVersion that a write exceeds only by changing something; nil if no write.
	baseline func() (uint64, error)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	holder := p.holder.Load()
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+holder.token)) != 1 {
		writeStatus(w, apierrors.NewUnauthorized("this tap admits only its own kubeconfig"))
		return
	}
	info, _ := requestParser.NewRequestInfo(r) // always gives one; the apiserver will refuse a bad path
	x := &exchange{ResponseWriter: w, proxy: p, info: info, query: r.URL.Query(), began: time.Now()}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	x.describe(r, body)
	if err != nil {
		x.fail(r, apierrors.NewBadRequest("reading the request: "+err.Error()))
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(x.Body))

	failure := p.fence.check(r, info)
	if failure == nil {
		failure = p.decide(x)
	}
	if failure == nil {
		failure = x.sabotage()
	}
	pause(r.Context(), p.current().Latency)
	if failure != nil {
		x.Injected = true
		x.fail(r, failure)
		return
	}
	if x.isExpired() {
		x.answerExpired()
		return
	}
	if l := p.listener.Load(); l != nil && x.mayStore {
		(*l).Writing(schema.GroupVersionResource{Group: x.Group, Version: x.Version, Resource: x.Resource})
	}
	x.findBaseline(r)
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.upstream)
			r.Out.Header.Del("Authorization")
			// HTTP/2 cannot carry this upgrade, and Go leaves it only for a WebSocket. No kubelet would take up the
			// stream, so the apiserver authorizes and fails the request in the same way without it.
			if strings.HasPrefix(r.Out.Header.Get("Upgrade"), "SPDY/") {
				r.Out.Header.Del("Upgrade")
				r.Out.Header.Del("Connection")
			}
			if holder.Token != "" {
				r.Out.Header.Set("Authorization", "Bearer "+holder.Token)
			}
		},
		Transport: holder.transport, BufferPool: &p.buffers, ErrorLog: p.server.ErrorLog,
		ModifyResponse: x.inspect, ErrorHandler: x.unreachable,
	}).ServeHTTP(x, r)
}

// describe fills in what the request itself says.
func (x *exchange) describe(r *http.Request, body []byte) {
	info := x.info
	x.Request = history.Request{
		Verb: info.Verb, Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource, Subresource: info.Subresource,
		MetadataOnly: strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata"), Body: body,
	}
	if !info.IsResourceRequest {
		x.Resource = "other"
		if root, _, _ := strings.Cut(strings.TrimPrefix(info.Path, "/"), "/"); slices.Contains([]string{"api", "apis", "openapi", "version"}, root) {
			x.Resource = "discovery"
		}
		return
	}
	x.mayStore = slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, x.Verb) && !x.isDryRun()
	if x.isOurs() {
		x.Namespace, x.Name = info.Namespace, info.Name
		x.LabelSelector, x.FieldSelector = x.query.Get("labelSelector"), x.query.Get("fieldSelector")
		if x.Name == "" && x.Verb == "create" {
			x.Name = readMetadata(x.Body).Name
		}
	}
}

// isOurs is false if a request names an object or a namespace of someone else's.
func (x *exchange) isOurs() bool {
	f := x.proxy.fence
	return f == nil || slices.Contains(f.namespaces, x.info.Namespace) || x.info.Namespace == "" && x.info.Name == "" && !x.mayStore
}

func (x *exchange) outcome() Outcome {
	return Outcome{Kind{x.Verb, x.Resource, x.Subresource}, x.Group, x.Status, x.Injected}
}

// inspect counts the apiserver's reply before the client can see it.
func (x *exchange) inspect(reply *http.Response) error {
	x.Status = reply.StatusCode
	if err := errors.Join(x.readEffect(reply), x.readRefusal(reply)); err != nil {
		return err
	}
	if reply.StatusCode == http.StatusOK && x.Verb == "watch" {
		reply.Body = x.proxy.open(reply.Request.Context(), x.scope(), reply.Body, func() time.Duration { return x.proxy.current().WatchDelay })
	}
	x.replaceSuccess(reply)
	x.count(reply.StatusCode)
	return nil
}

func (x *exchange) count(status int) {
	x.Status, x.Took = status, time.Since(x.began)
	x.proxy.ledger.add(x.outcome(), Totals{Count: 1, Unchanged: oneIf(x.unchanged), BytesSent: int64(len(x.Body))})
	if l := x.proxy.listener.Load(); l != nil {
		(*l).Answered(x.Request)
	}
}

func (x *exchange) Write(p []byte) (int, error) {
	x.proxy.ledger.add(x.outcome(), Totals{BytesReceived: int64(len(p))})
	return x.ResponseWriter.Write(p)
}

// Unwrap lets the reverse proxy flush.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) unreachable(_ http.ResponseWriter, r *http.Request, err error) {
	failure := apierrors.NewServiceUnavailable("the tap cannot reach the control plane: " + err.Error())
	failure.ErrStatus.Code = http.StatusBadGateway
	x.fail(r, failure)
}

func (x *exchange) fail(r *http.Request, failure *apierrors.StatusError) {
	if r.Context().Err() != nil {
		x.Injected = false
		x.count(statusClientLeft)
		return
	}
	x.count(int(failure.ErrStatus.Code))
	writeStatus(x, failure)
}

// writeStatus answers in JSON, which every client reads whatever it asked for.
func writeStatus(w http.ResponseWriter, failure *apierrors.StatusError) {
	if seconds, ok := apierrors.SuggestsClientDelay(failure); ok {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(failure.ErrStatus.Code))
	_, _ = w.Write(encodeStatus(failure)) // the client has left
}

func encodeStatus(failure *apierrors.StatusError) []byte {
	status := failure.ErrStatus
	status.Kind, status.APIVersion = "Status", "v1"
	return kube.JSON(status)
}

// pause reports whether it lasted to the end.
func pause(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

const bufferSize = 32 << 10

// buffers spares each request the allocation of a copy buffer.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
