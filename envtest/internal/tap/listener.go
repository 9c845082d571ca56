package tap

import (
	"cmp"
	"slices"
	"time"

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

func (x *exchange) announce() {
	if l := x.proxy.listener.Load(); l != nil && x.mayStore() {
		(*l).Writing(schema.GroupVersionResource{Group: x.Group, Version: x.info.APIVersion, Resource: x.Resource})
	}
}

func (x *exchange) tell(did effect) {
	if l := x.proxy.listener.Load(); l != nil {
		(*l).Answered(x.request(did))
	}
}

func (x *exchange) request(did effect) history.Request {
	r := history.Request{
		Verb: x.Verb, Group: x.Group, Version: x.info.APIVersion, Resource: x.Resource, Subresource: x.Subresource,
		Status: x.Status, Injected: x.Injected, Took: time.Since(x.began), Changed: did.changed, ResourceVersion: did.ResourceVersion,
		Forbidden: x.forbidden, Loopback: x.loopback, Secrets: did.secrets, MetadataOnly: x.metadataOnly, LostStatus: x.lostStatus,
	}
	if x.info.IsResourceRequest && x.isOurs() {
		r.Namespace, r.Name = x.info.Namespace, cmp.Or(x.info.Name, did.Name)
		r.LabelSelector, r.FieldSelector = x.query.Get("labelSelector"), x.query.Get("fieldSelector")
		if r.Name == "" && x.Verb == "create" {
			r.Name = readMetadata(x.body).Name
		}
	}
	return r
}

// isOurs is false if a request names an object or a namespace of someone else's.
func (x *exchange) isOurs() bool {
	f := x.proxy.fence
	return f == nil || slices.Contains(f.namespaces, x.info.Namespace) || x.info.Namespace == "" && x.info.Name == "" && !x.mayStore()
}
