package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

const (
	refused = "" // in place of a body: no connection
	expired = `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`
)

func eventAt(kind string, version int) string {
	return fmt.Sprintf(`{"type":%q,"object":{"metadata":{"resourceVersion":"%d"}}}`, kind, version)
}

// script answers each watch with its next body, and refuses those after the last. Its clock is synctest's.
type script struct {
	bodies            []string
	began             time.Time
	requests, changes []string
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	turn := len(s.requests)
	s.requests = append(s.requests, fmt.Sprint("from ", r.URL.Query().Get("resourceVersion"), " at ", time.Since(s.began)))
	if turn >= len(s.bodies) || s.bodies[turn] == refused {
		return nil, errors.New("connection refused")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(s.bodies[turn]))}, nil
}

func (s *script) follow(ctx context.Context) error {
	client, err := New(&rest.Config{Host: "127.0.0.1", Transport: s}, nil)
	if err != nil {
		return err
	}
	s.began = time.Now()
	return Resource{client: client, Name: schema.GroupVersionResource{Version: "v1", Resource: "widgets"}}.Follow(ctx, "1", func(object *unstructured.Unstructured, deleted bool) {
		s.changes = append(s.changes, fmt.Sprint(object.GetResourceVersion(), " ", deleted))
	})
}

func TestFollowResumesAtOnceAfterTheLastWholeEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), script{bodies: []string{
			eventAt("ADDED", 2) + eventAt("MODIFIED", 3),
			eventAt("BOOKMARK", 4) + eventAt("DELETED", 5)[:50],
			eventAt("DELETED", 5) + `{"type":"ADDED"}`,
			expired,
		}}
		g.Expect(s.follow(t.Context())).To(MatchError(apierrors.IsResourceExpired, "IsResourceExpired"))
		g.Expect(s.requests).To(Equal([]string{"from 1 at 0s", "from 3 at 0s", "from 4 at 0s", "from 5 at 0s"}))
		g.Expect(s.changes).To(Equal([]string{"2 false", "3 false", "5 true"}))
	})
}

func TestFollowBacksOffOnlyWhileItGetsNowhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), script{bodies: []string{refused, "\n", eventAt("ADDED", 2)}}
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		g.Expect(s.follow(ctx)).To(MatchError(context.DeadlineExceeded))
		g.Expect(s.requests[:5]).To(Equal([]string{"from 1 at 0s", "from 1 at 5ms", "from 1 at 15ms", "from 2 at 15ms", "from 2 at 20ms"}))
		g.Expect(s.requests[len(s.requests)-2:]).To(Equal([]string{"from 2 at 1.29s", "from 2 at 2.29s"}))
	})
}
