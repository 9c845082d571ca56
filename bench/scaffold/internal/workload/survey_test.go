package workload

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/history"
)

var _ = It("A survey ties a child in a namespace to the cluster-scoped object that its label names", func() {
	child := history.Object{"metadata": map[string]any{"name": "settings", "namespace": "default", "labels": map[string]any{"gadget": "g"}}}
	events := []history.Event{
		{Header: &history.Header{Sets: []history.Set{{Name: "gadget", APIVersion: "x.test/v1", Kind: "Gadget"}}, Objects: []history.Planned{{Set: "gadget", Name: "g"}}}},
		{Phase: "create"},
		{Change: &history.Change{Ref: history.Ref{APIVersion: "x.test/v1", Kind: "Gadget", Name: "g"}, Object: history.Object{"metadata": map[string]any{"name": "g"}}}},
		{Request: &history.Request{Verb: "create", Resource: "configmaps", Namespace: "default", Name: "settings", Status: 201, Changed: true}},
		{Change: &history.Change{Ref: history.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "default", Name: "settings"}, Object: child}},
		{Checkpoint: &history.Checkpoint{}},
	}
	s, err := ReadSurvey(func(yield func(history.Event, error) bool) {
		for i := 0; i < len(events) && yield(events[i], nil); {
			i++
		}
	}, nil, nil)
	Expect(err).NotTo(HaveOccurred())
	Expect(s.at["create"]["gadget"].children[schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}]).To(Equal([]childState{{parentLabel: "gadget"}}))
})
