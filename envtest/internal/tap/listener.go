package tap

import (
	"bytes"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
)

// Listener is told of each request. The request waits for it.
type Listener interface {
	// Writing comes before a write goes on to the apiserver.
	Writing(schema.GroupVersionResource)
	// Sabotage names the fault that a write is to meet, or none. It is asked before the write goes on, when that has no
	// status, and again once it has succeeded.
	Sabotage(history.Request) fault.Kind
	// Answered comes before a reply goes back to the client.
	Answered(history.Request)
}

// sabotage returns the error that the listener wants a write answered with, or nil. None has a Retry-After, on which
// client-go would repeat the write by itself.
func (x *exchange) sabotage() *apierrors.StatusError {
	l := x.proxy.listener.Load()
	if l == nil || !x.mayStore {
		return nil
	}
	x.Took = time.Since(x.began)
	switch (*l).Sabotage(x.Request) {
	case fault.RefuseWrite, fault.FailWrite:
		return apierrors.NewInternalError(errInjected)
	case fault.TimeOutWrite:
		return apierrors.NewTimeoutError(errInjected.Error(), 0)
	}
	return nil
}

// replaceSuccess may put an error in place of the reply to a write that succeeded.
func (x *exchange) replaceSuccess(reply *http.Response) {
	if x.Status >= http.StatusMultipleChoices {
		return
	}
	failure := x.sabotage()
	if failure == nil {
		return
	}
	reply.Body.Close()
	body := encodeStatus(failure)
	x.Injected, x.LostStatus = true, reply.StatusCode
	reply.StatusCode, reply.Header = int(failure.ErrStatus.Code), http.Header{"Content-Type": {"application/json"}}
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}
