package state_test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
)

func TestState(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "state")
}

// The plan's objects, by their places.
const (
	shop = iota
	shopEast
)

func stored(kind, name string, metadata map[string]any) history.Event {
	if metadata == nil {
		metadata = map[string]any{}
	}
	metadata["name"], metadata["namespace"], metadata["resourceVersion"] = name, "default", "1"
	return history.ChangeOf(history.Object{"apiVersion": "v1", "kind": kind, "metadata": metadata}.Unstructured(), false)
}

func checkpoint(s *state.State) []state.Change {
	s.Apply(history.Event{Checkpoint: &history.Checkpoint{}})
	return s.Changes
}

func ownedBy(kind, name string) map[string]any {
	return map[string]any{"ownerReferences": []any{map[string]any{"kind": kind, "name": name}}}
}

func labelled(value string) map[string]any {
	return map[string]any{"labels": map[string]any{"app": value}}
}

func operated(object int, at time.Duration) history.Event {
	return history.Event{At: at, Operation: &history.Operation{Object: object, Verb: "create"}}
}

func created(name string, at time.Duration) history.Event {
	return history.Event{At: at, Request: &history.Request{
		Verb: "create", Resource: "pods", Namespace: "default", Name: name, Status: http.StatusCreated, Changed: true,
	}}
}

var _ = DescribeTable("a Pod's parent", func(parent int, link state.Link, events ...history.Event) {
	widget := func(name string, adopts bool) state.Parent {
		return state.Parent{Ref: history.Ref{APIVersion: "v1", Kind: "Widget", Namespace: "default", Name: name}, Adopts: adopts}
	}
	s := state.New("", []state.Parent{widget("shop", true), widget("shop-east", true), widget("foreign", false)})
	for _, e := range events {
		s.Apply(e)
	}
	Expect(checkpoint(s)).To(ContainElement(HaveField("Object", And(
		HaveField("Kind", "Pod"), HaveField("Parent", parent), HaveField("Link", link)))))
},
	Entry("is its owner, whatever its name says", shop, state.ByOwner, stored("Pod", "shop-east-0", ownedBy("Widget", "shop"))),
	Entry("is its owner's owner, though that is seen later", shop, state.ByOwner,
		stored("Pod", "web-0", ownedBy("StatefulSet", "web")), stored("StatefulSet", "web", ownedBy("Widget", "shop"))),
	Entry("is none if its owners form a cycle", state.None, state.Unlinked,
		stored("Pod", "web-0", ownedBy("StatefulSet", "web")), stored("StatefulSet", "web", ownedBy("Pod", "web-0"))),
	Entry("is named by a label", shop, state.ByLabel, stored("Pod", "shop-east-0", labelled("shop"))),
	Entry("has its UID in a label", shop, state.ByLabel,
		stored("Pod", "web-0", labelled("5f0c")), stored("Widget", "shop", map[string]any{"uid": "5f0c"})),
	Entry("has the longest name within its own", shopEast, state.ByName, stored("Pod", "web-shop-east-0", nil)),
	Entry("is not named by a part of a word", state.None, state.Unlinked, stored("Pod", "workshop-0", nil)),
	Entry("is not an object that adopts nothing", state.None, state.Unlinked, stored("Pod", "foreign-0", labelled("foreign"))),
	Entry("had the operation before its create", shopEast, state.ByRequest,
		operated(shop, 0), operated(shopEast, time.Second), created("web-0", 2*time.Second), stored("Pod", "web-0", nil)),
	Entry("is none if two objects had one at about that time", state.None, state.Unlinked,
		operated(shop, 0), operated(shopEast, time.Millisecond), created("web-0", time.Second), stored("Pod", "web-0", nil)),
	Entry("is none if the operation was long before", state.None, state.Unlinked,
		operated(shop, 0), created("web-0", time.Minute), stored("Pod", "web-0", nil)),
)

var _ = DescribeTable("an object counts as the subject's", func(kind, recorded, group, requested string, made bool) {
	s, change, request := state.New("", nil), stored(kind, "net", nil), created("net", 0)
	change.Change.Resource, request.Request.Group, request.Request.Resource = recorded, group, requested
	s.Apply(request)
	s.Apply(change)
	Expect(checkpoint(s)).To(HaveEach(HaveField("Object.Made", made)))
},
	Entry("by its recorded resource", "Index", "indices", "", "indices", true),
	Entry("by no other", "Index", "indices", "", "indexes", false),
	Entry("only in its own group", "Service", "services", "serving.knative.dev", "services", false),
	Entry("by a usual plural in an older history", "NetworkPolicy", "", "", "networkpolicies", true),
	Entry("or one with hyphens", "NetworkAttachmentDefinition", "", "", "network-attachment-definitions", true),
)

var _ = It("An object is followed through its incarnations", func() {
	s := state.New("", nil)
	at := func(seconds time.Duration, deleted bool) state.Object {
		e := stored("Pod", "web", nil)
		e.At, e.Change.Deleted = seconds*time.Second, deleted
		s.Apply(e)
		return *checkpoint(s)[0].Object
	}
	Expect(at(1, false)).To(HaveField("Appeared", time.Second))
	Expect(at(2, true)).To(And(HaveField("Gone", true), HaveField("Appeared", time.Second), HaveField("Changed", 2*time.Second)))
	Expect(at(3, false)).To(And(HaveField("Gone", false), HaveField("Appeared", 3*time.Second)))
})
