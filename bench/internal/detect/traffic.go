package detect

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

// leastForeign tells a set of foreign objects from the few that the subject's own objects need.
const leastForeign = 5

// Traffic is the subject's requests in a trial, start-up included, and the objects that are not its own.
type Traffic struct {
	requests []request
	// operations holds when each was sent.
	operations []time.Duration
	foreign    []foreignSet
	// phase and process are those of the next request.
	phase   string
	process int
}

type request struct {
	*history.Request
	// sent is when it reached the tap. phase is empty during the first start-up.
	sent    time.Duration
	phase   string
	process int
}

// foreignSet is a set of built-in objects of which the workload expects nothing, and which the subject never wrote.
type foreignSet struct {
	kind, resource string
	objects        []history.Planned
	names          map[string]bool
	// size is that of the first, as JSON.
	size int
}

// Apply takes a history's next event. [Traffic.End] must follow the last.
func (t *Traffic) Apply(e history.Event) {
	switch c := e.Change; {
	case e.Header != nil:
		t.foreign = uncheckedSets(e.Header)
	case e.Phase != "":
		t.phase = e.Phase
	case e.Start != nil:
		t.process = e.Start.Process
	case e.Operation != nil:
		t.operations = append(t.operations, e.At)
	case e.Request != nil:
		t.requests = append(t.requests, request{e.Request, e.At - e.Request.Took, t.phase, t.process})
	case c != nil:
		for i, s := range t.foreign {
			if s.size == 0 && c.Kind == s.kind && s.has(c.Name) {
				text, _ := json.Marshal(c.Object) // It was read from JSON.
				t.foreign[i].size = len(text)
			}
		}
	}
}

// End drops the sets that turned out not to be foreign, or never came.
func (t *Traffic) End() {
	t.foreign = slices.DeleteFunc(t.foreign, func(s foreignSet) bool { return s.size == 0 || t.wroteTo(s) })
}

func uncheckedSets(h *history.Header) []foreignSet {
	var sets []foreignSet
	for _, set := range h.Sets {
		kind := schema.FromAPIVersionAndKind(set.APIVersion, set.Kind)
		referred := slices.ContainsFunc(h.Sets, func(other history.Set) bool {
			return slices.ContainsFunc(other.Refs, func(ref history.Expression) bool { return ref.Name == set.Name })
		})
		if set.Learned || len(set.Rules)+len(set.Children) > 0 || referred || !scheme.Scheme.Recognizes(kind) {
			continue
		}
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		s := foreignSet{kind: set.Kind, resource: resourceName(plural.Group, plural.Resource)}
		for _, o := range h.Objects {
			if o.Set == set.Name {
				o.Namespace = h.Prefix + o.Namespace
				s.objects, s.names = append(s.objects, o), lists.With(s.names, o.Name, true)
			}
		}
		if len(s.objects) >= leastForeign {
			sets = append(sets, s)
		}
	}
	return sets
}

func (t *Traffic) wroteTo(s foreignSet) bool {
	return slices.ContainsFunc(t.requests, func(r request) bool {
		return r.Changed && resourceName(r.Group, r.Resource) == s.resource && s.has(r.Name)
	})
}

func (s foreignSet) has(name string) bool { return s.names[name] }

// ownObjects counts the plan's objects that exist at the end of a phase and are not foreign.
func (t Trial) ownObjects(phase int) int {
	return len(slices.DeleteFunc(measure.Existing(t.Record, phase), func(o result.Operation) bool {
		name := o.Object[strings.LastIndex(o.Object, "/")+1:]
		return t.Traffic != nil && slices.ContainsFunc(t.Traffic.foreign, func(s foreignSet) bool { return s.has(name) })
	}))
}
