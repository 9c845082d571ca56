package workload

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/bench/internal/symptom"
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
	// restless is not set for an operator that is only slow, which goes on making objects.
	restless, lacksApplication bool
	// errors are lines of its log.
	errors [][]byte
}

// family is one of the workload's objects at a checkpoint, with what was made for it.
type family struct {
	// object is nil if it does not exist. Its children may outlive it.
	object history.Object
	// children are those that a workload's `children` would select: by their owner, or by a label.
	children map[schema.GroupVersionKind][]childState
	// size counts the children, their children and so on.
	size int
	// made has, in order, the kinds that the subject has ever created for it. They tell sorts of object apart.
	made []string
	// written has the kinds that the subject wrote for it in this phase, and whether one was of a child that was there before.
	written map[string]bool
	// took is the time from the phase's start to the last change of any of them.
	took time.Duration
	// refused holds why this phase's operations were refused, by their kind.
	refused map[string]string
}

type childState struct {
	// parentLabel is the one that holds the parent's name, if the child has no owner.
	parentLabel string
	terminating bool
}

// ReadSurvey takes a trial's history, which need not reach the end of its plan, the caveats of its summary, and its log.
func ReadSurvey(events iter.Seq2[history.Event, error], caveats []result.Caveat, log []byte) (*Survey, error) {
	s := &Survey{at: map[string]map[string]family{}, watched: map[schema.GroupResource]bool{}}
	var (
		header  *history.Header
		objects *state.State
		start   history.Event       // of the phase
		refused []map[string]string // by the object's place in the plan
	)
	// stalled has the phases whose second half brought no new object.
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
			objects = state.New(objects.Prefix, objects.Parents) // It indexes those that adopt.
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
	unsettled := lists.Filter(caveats, func(c result.Caveat) bool { return c.Kind == result.CaveatUnsettled })
	inVain := lists.Filter(unsettled, func(c result.Caveat) bool { return stalled[c.Phase] })
	s.lacksApplication = slices.ContainsFunc(caveats, func(c result.Caveat) bool { return c.Kind == result.CaveatNoApplication })
	// An operator that waits for its application may be quiet between its tries, so one timeout is enough for that.
	s.restless = len(inVain) >= 2 || s.lacksApplication && len(unsettled) > 0
	s.errors = lists.Filter(bytes.Split(log, []byte("\n")), func(line []byte) bool {
		return len(symptom.CommonErrors(line, 1)) > 0 && !bytes.Contains(line, []byte("has been modified")) // A retry is the answer to a conflict.
	})
	return s, nil
}

func familyOf(objects *state.State, index int, began time.Duration, refused map[string]string) family {
	parent, f := objects.Parents[index], family{children: map[schema.GroupVersionKind][]childState{}, written: map[string]bool{}, refused: refused}
	// The cluster makes children for a built-in object too, such as a Deployment's ReplicaSets.
	isBuiltIn := scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(parent.APIVersion, parent.Kind))
	isParent := func(owner metav1.OwnerReference) bool { return owner.Kind == parent.Kind && owner.Name == parent.Name }
	for o := range objects.Objects() {
		if o.Parent == index && o.Made && o.Link != state.ByRequest {
			f.made = slices.Sorted(slices.Values(lists.AppendNew(f.made, o.Kind)))
		}
		content, label := o.Content.Unstructured(), ""
		switch {
		case o.Gone || o.Parent != index:
			continue
		case o.Link == state.Itself:
			f.object = o.Content
			continue
		case o.Link == state.ByLabel && len(content.GetOwnerReferences()) == 0 && (parent.Namespace == "" || o.Namespace == parent.Namespace):
			labels := content.GetLabels()
			label, _ = lists.Find(slices.Sorted(maps.Keys(labels)), func(key string) bool { return labels[key] == parent.Name })
		}
		f.size, f.took = f.size+1, max(f.took, o.Changed-began)
		if kind := schema.FromAPIVersionAndKind(o.APIVersion, o.Kind); (label != "" || slices.ContainsFunc(content.GetOwnerReferences(), isParent)) && (o.Made || !isBuiltIn) {
			f.children[kind] = append(f.children[kind], childState{label, o.Terminating()})
		}
	}
	for _, c := range objects.Changes {
		// A custom resource's own status tells little, unless it has no children.
		o, isChild := c.Object, c.Object.Link != state.Itself
		if c.BySubject && (o.Parent == index || parent.Kind == "Namespace" && o.Namespace == parent.Name) && (isChild || isBuiltIn || f.size == 0) {
			f.written[o.Kind] = f.written[o.Kind] || isChild && o.Appeared < began
		}
	}
	return f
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

// ruleOf returns the rule that some probes met at every checkpoint, if any. The cluster keeps a built-in kind's status.
func (s *Survey) ruleOf(probes ...*set) rule {
	found, _ := lists.Find([]rule{inStatus, inConditions}, func(r rule) bool {
		return !slices.ContainsFunc(probes, func(probe *set) bool {
			return probe.resource.isBuiltIn() || slices.ContainsFunc(phasesWithObjects(), func(phase string) bool { return !s.at[phase][probe.Name].meets(r) })
		})
	})
	return found
}

// follows reports whether the subject wrote something for a probe on its change, and on the way back.
func (s *Survey) follows(probe *set) bool {
	return len(s.at[forward][probe.Name].written) > 0 && len(s.at[back][probe.Name].written) > 0
}

// rejection says why a probe's change will not do, or is empty.
func (s *Survey) rejection(probe *set) string {
	there, again := s.at[forward][probe.Name], s.at[back][probe.Name]
	if reason := cmp.Or(s.at[populate][probe.Name].refusal(), there.refusal(), again.refusal()); reason != "" {
		return reason
	} else if again.object == nil {
		return "the operator deleted the object"
	}
	for kind, wasThere := range there.written {
		if _, rewritten := again.written[kind]; wasThere && !rewritten {
			return "the operator followed one change, and not the next"
		}
	}
	return ""
}

// fails reports whether the subject logged more errors about a probe than a few retries explain.
func (s *Survey) fails(probe *set) bool {
	const leastErrors = 5
	name := regexp.MustCompile(`\b` + regexp.QuoteMeta(s.at[back][probe.Name].object.Unstructured().GetName()) + `\b`)
	return len(lists.Filter(s.errors, name.Match)) >= leastErrors
}

// outlives reports whether a probe was still there at the end.
func (s *Survey) outlives(probe *set) bool { return s.at[drain][probe.Name].object != nil }
