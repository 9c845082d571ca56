package kube

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reconbench/reconbench/internal/history"
)

// The pause after a watch that brought nothing doubles between these.
const (
	shortestPause = 5 * time.Millisecond
	longestPause  = time.Second
)

// Changed is told of an object's new state, or of its last.
type Changed func(object *unstructured.Unstructured, deleted bool)

// Follow tells of every change after a resource version, until ctx ends or the apiserver will not give the rest.
//
// In a burst, a busy apiserver closes watches that it cannot feed fast enough. Follow resumes at once, where client-go's
// RetryWatcher waits up to a second, which would count as the subject's latency.
func (r Resource) Follow(ctx context.Context, version string, changed Changed) error {
	var pause time.Duration
	for {
		reached, err := r.watchOnce(ctx, version, changed)
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return err
		}
		if reached != version {
			version, pause = reached, 0
			continue
		}
		pause = min(max(2*pause, shortestPause), longestPause)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// watchOnce returns the last version that one request brought, and why it ended.
func (r Resource) watchOnce(ctx context.Context, version string, changed Changed) (string, error) {
	options := &metav1.ListOptions{Watch: true, AllowWatchBookmarks: true, ResourceVersion: version}
	body, err := r.request(http.MethodGet).SpecificallyVersionedParams(options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
	if err != nil {
		return version, err
	}
	defer body.Close()
	for events := r.client.decoding.Decoder(body); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object history.Object  `json:"object"`
		}
		if err := json.UnmarshalDecode(events, &event); err != nil || event.Object == nil {
			return version, cmp.Or(err, errors.New("a watch event holds no object"))
		}
		object := event.Object.Unstructured()
		if event.Type == watch.Error {
			return version, apierrors.FromObject(object)
		}
		version = object.GetResourceVersion()
		if event.Type != watch.Bookmark {
			changed(object, event.Type == watch.Deleted)
		}
	}
}
