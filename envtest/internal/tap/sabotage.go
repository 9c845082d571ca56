package tap

import (
	"bytes"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reconbench/reconbench/internal/fault"
)

// sabotage returns the error that the listener wants a write answered with, or nil. None has a Retry-After, on which
// client-go would repeat the write by itself.
func (x *exchange) sabotage(did effect) *apierrors.StatusError {
	l := x.proxy.listener.Load()
	if l == nil || !x.mayStore() {
		return nil
	}
	switch (*l).Sabotage(x.request(did)) {
	case fault.RefuseWrite, fault.FailWrite:
		return apierrors.NewInternalError(errInjected)
	case fault.TimeOutWrite:
		return apierrors.NewTimeoutError(errInjected.Error(), 0)
	}
	return nil
}

// spoil may put an error in place of the reply to a write that succeeded.
func (x *exchange) spoil(reply *http.Response, did effect) {
	if x.Status = reply.StatusCode; x.Status >= http.StatusMultipleChoices {
		return
	}
	failure := x.sabotage(did)
	if failure == nil {
		return
	}
	reply.Body.Close()
	body := encodeStatus(failure)
	x.Injected, x.lostStatus = true, reply.StatusCode
	reply.StatusCode, reply.Header = int(failure.ErrStatus.Code), http.Header{"Content-Type": {"application/json"}}
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}
