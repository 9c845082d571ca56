package workload

import (
	"iter"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// Survey is what a subject did in a trial whose workload has one object in each set.
type Survey struct {
	// at is by the phase's name and then the set's. It has the phases that reached their checkpoint.
	at map[string]map[string]family
	// watched holds the resources that the subject watched or listed.
	watched map[schema.GroupResource]bool
	// neverQuiet is not set for an operator that is only slow, which goes on making objects.
	neverQuiet bool
}

// family is one of the workload's objects at a checkpoint, with what was made for it.
type family struct {
	// object is nil if it does not exist. Its children may outlive it.
	object history.Object
	// children are those that a workload's `children` would select: by their owner, or by a label.
	children map[history.Ref]childState
	// size counts the children, their children and so on.
	size int
	// writes counts what the subject stored or removed in this phase for the object, which includes the object itself.
	writes int
	// took is the time from the phase's start to the last change of any of them.
	took time.Duration
	// refused holds why this phase's operations were refused, by their kind.
	refused map[string]string
}

// childState is a child without its status.
type childState struct {
	uid types.UID
	// parentLabel is the one that holds the parent's name, if the child has no owner.
	parentLabel         string
	terminating         bool
	labels, annotations map[string]string
	body                map[string]any
}

// ReadSurvey takes a trial's history, which need not reach the end of its plan, and the caveats of its summary.
func ReadSurvey(events iter.Seq2[history.Event, error], caveats []result.Caveat) (*Survey, error) {
	s := &Survey{at: map[string]map[string]family{}, watched: map[schema.GroupResource]bool{}}
	var (
		header  *history.Header
		objects *state.State
		start   history.Event       // of the phase
		refused []map[string]string // by the object's place in the plan
	)
	operations, stalled := map[int]string{}, map[string]bool{}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if e.Header != nil {
			header, objects = e.Header, state.Of(e.Header)
			for i := range objects.Parents {
				objects.Parents[i].Adopts = true
			}
		}
		switch objects.Apply(e); {
		case e.Phase != "":
			start, refused = e, lists.Map(header.Objects, func(history.Planned) map[string]string { return map[string]string{} })
		case e.Operation != nil:
			operations[e.Operation.Object] = e.Operation.Kind
		case e.Sent != nil && e.Sent.Refused != "":
			refused[e.Sent.Object][operations[e.Sent.Object]] = e.Sent.Refused
		case e.Request != nil && e.Request.Status < http.StatusMultipleChoices && (e.Request.Verb == "watch" || e.Request.Verb == "list"):
			s.watched[e.Request.GroupResource()] = true
		case e.Checkpoint != nil:
			s.at[start.Phase] = map[string]family{}
			for i, planned := range header.Objects {
				s.at[start.Phase][planned.Set] = familyOf(objects, i, start.At, refused[i])
			}
			halfway := (start.At + e.At) / 2
			stalled[start.Phase] = !slices.ContainsFunc(slices.Collect(objects.Objects()), func(o *state.Object) bool { return o.Appeared > halfway })
		}
	}
	s.neverQuiet = isNeverQuiet(caveats, stalled)
	return s, nil
}

// isNeverQuiet takes the phases whose second half brought no new object. An operator that waits for its application
// may be quiet between its tries, so one timeout is enough for that.
func isNeverQuiet(caveats []result.Caveat, stalled map[string]bool) bool {
	unsettled, inVain, noApplication := 0, 0, false
	for _, c := range caveats {
		if c.Kind == result.CaveatUnsettled {
			unsettled, inVain = unsettled+1, inVain+oneIf(stalled[c.Phase])
		}
		noApplication = noApplication || c.Kind == result.CaveatNoApplication
	}
	return inVain >= 2 || noApplication && unsettled > 0
}

func familyOf(objects *state.State, index int, began time.Duration, refused map[string]string) family {
	parent, f := objects.Parents[index], family{children: map[history.Ref]childState{}, refused: refused}
	for _, c := range objects.Changes {
		f.writes += oneIf(c.BySubject && (c.Object.Parent == index || parent.Kind == "Namespace" && c.Object.Namespace == parent.Name))
	}
	// The cluster makes children for a built-in object too, such as a Deployment's ReplicaSets.
	isBuiltIn := scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(parent.APIVersion, parent.Kind))
	isParent := func(owner metav1.OwnerReference) bool { return owner.Kind == parent.Kind && owner.Name == parent.Name }
	for o := range objects.Objects() {
		content, label := o.Content.Unstructured(), ""
		switch {
		case o.Gone || o.Parent != index:
			continue
		case o.Link == state.Itself:
			f.object = o.Content
			continue
		case o.Link == state.ByLabel && len(content.GetOwnerReferences()) == 0 && (parent.Namespace == "" || o.Namespace == parent.Namespace):
			label = labelHolding(content, parent.Name)
		}
		f.size, f.took = f.size+1, max(f.took, o.Changed-began)
		if (label != "" || slices.ContainsFunc(content.GetOwnerReferences(), isParent)) && (o.Made || !isBuiltIn) {
			body := maps.Clone(content.Object)
			delete(body, "status")
			delete(body, "metadata")
			f.children[o.Ref] = childState{content.GetUID(), label, o.Terminating(), content.GetLabels(), content.GetAnnotations(), body}
		}
	}
	return f
}

func labelHolding(object *unstructured.Unstructured, name string) string {
	labels := object.GetLabels()
	key, _ := lists.Find(slices.Sorted(maps.Keys(labels)), func(key string) bool { return labels[key] == name })
	return key
}

// refusal returns one of the reasons, or nothing. A long one loses its middle, where a webhook quotes the object.
func (f family) refusal() string {
	if len(f.refused) == 0 {
		return ""
	}
	const end = 120
	reason := []rune(slices.Min(slices.Collect(maps.Values(f.refused))))
	if len(reason) > 2*end {
		return string(reason[:end]) + " ... " + string(reason[len(reason)-end:])
	}
	return string(reason)
}

func (f family) childrenOf(r *resource) (found []childState) {
	for ref, c := range f.children {
		if schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind) == r.kind {
			found = append(found, c)
		}
	}
	return found
}

// keepsChange reports whether a child whose spec or data changed from before to changed is still as it was then.
func (f family) keepsChange(before, changed family) bool {
	for ref, c := range changed.children {
		old, now := before.children[ref], f.children[ref]
		if old.uid == c.uid && now.uid == c.uid && !reflect.DeepEqual(old.body, c.body) && reflect.DeepEqual(now.body, c.body) {
			return true
		}
	}
	return false
}

// meets reports whether the object exists, and has caught up as a rule asks.
func (f family) meets(r rule) bool {
	status, _ := f.object["status"].(map[string]any)
	places := []any{status}
	if r == inConditions {
		places, _ = status["conditions"].([]any)
	}
	return f.object != nil && slices.ContainsFunc(places, func(place any) bool {
		fields, _ := place.(map[string]any)
		observed, _, _ := unstructured.NestedInt64(fields, "observedGeneration")
		return observed >= f.object.Unstructured().GetGeneration()
	})
}

// holds reports whether a set's object met a rule at every checkpoint.
func (s *Survey) holds(r rule, set string) bool {
	return !slices.ContainsFunc(phasesWithObjects(), func(phase string) bool { return !s.at[phase][set].meets(r) })
}

// deleted reports whether a set's object was gone at the end.
func (s *Survey) deleted(set string) bool { return s.at[drain][set].object == nil }
