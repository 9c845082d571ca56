package unserved_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/unserved"
)

func TestUnserved(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "unserved")
}

const noRoute = `"error":"no matches for kind \"Route\" in version \"other.test/v1\""`

var (
	route  = unserved.Kind{Group: "other.test", Version: "v1", Kind: "Route"}
	routes = unserved.Kind{Group: "other.test", Version: "v1", Resource: "routes"}
)

var _ = DescribeTable("A subject needs",
	func(log, refusedVerb string, started bool, want ...unserved.Need) {
		events := func(yield func(history.Event, error) bool) {
			yield(history.Event{Request: &history.Request{Verb: refusedVerb, Group: "other.test", Version: "v1", Resource: "routes", Status: 404}}, nil)
		}
		Expect(unserved.Needs([]byte(log+"\n"+log), events, started)).To(HaveExactElements(want))
	},
	Entry("a kind that a controller waits for", `"msg":"if kind is a CRD, it should be installed before calling Start",`+noRoute, "get", true, unserved.Need{Kind: route, Blocks: true}),
	Entry("a kind that fails its reconciles", `"msg":"Reconciler error",`+noRoute, "get", true, unserved.Need{Kind: route}),
	Entry("the kind that it died of", `"msg":"unable to index",`+noRoute, "get", false, unserved.Need{Kind: route, Blocks: true}),
	Entry("a group, where an older client names no kind",
		`failed to get informer from cache: unable to retrieve the complete list of server APIs: other.test/v1: the server could not find the requested resource`,
		"get", true, unserved.Need{Kind: unserved.Kind{Group: "other.test", Version: "v1"}, Blocks: true}),
	Entry("a resource that it watches", "", "watch", true, unserved.Need{Kind: routes, Blocks: true}),
	Entry("a resource that an informer lists", "failed to list *v1.Route: the server could not find the requested resource", "list", true, unserved.Need{Kind: routes, Blocks: true}),
	Entry("no kind that it only asks about", `"msg":"going on without routes",`+noRoute, "list", true),
)
