// Package survey reads from a trial's history what a subject did with each of the workload's objects.
package survey

import (
	"iter"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
)

// Survey is of a workload that has one object in each set.
type Survey struct {
	// Phases holds those that reached their checkpoint, by name.
	Phases map[string]Phase
	// Read holds the resources that the subject watched or listed.
	Read map[schema.GroupResource]bool
	// Unsettled names the phases that timed out, and NoApplication is set if the subject needed what runs in a Pod.
	// The history does not say, so they are for the caller to set.
	Unsettled     []string
	NoApplication bool
}

// Phase is how things stood at a checkpoint.
type Phase struct {
	Took time.Duration
	// SinceLastCreate is how much of the end of that passed with no new object.
	SinceLastCreate time.Duration
	// Families is by the set's name.
	Families map[string]Family
}

// At returns a set's family at the end of a phase. It is empty if the trial did not get that far.
func (s *Survey) At(phase, set string) Family { return s.Phases[phase].Families[set] }

type reader struct {
	Survey
	header *history.Header
	state  *state.State

	phase     string
	began     time.Duration
	operation map[int]string   // the kind of each object's latest
	refused   map[int]Refusals // in this phase
}

// Read takes all that there is of a history, which need not reach the end of its plan.
func Read(events iter.Seq2[history.Event, error]) (*Survey, error) {
	r := &reader{
		Survey:    Survey{Phases: map[string]Phase{}, Read: map[schema.GroupResource]bool{}},
		operation: map[int]string{},
	}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		r.apply(e)
	}
	return &r.Survey, nil
}

func (r *reader) apply(e history.Event) {
	if e.Header != nil {
		r.header, r.state = e.Header, state.Of(e.Header)
		for i := range r.state.Parents {
			r.state.Parents[i].Adopts = true
		}
	}
	r.state.Apply(e)
	switch {
	case e.Phase != "":
		r.phase, r.began, r.refused = e.Phase, e.At, map[int]Refusals{}
	case e.Operation != nil:
		r.operation[e.Operation.Object] = e.Operation.Kind
	case e.Sent != nil && e.Sent.Refused != "":
		if r.refused[e.Sent.Object] == nil {
			r.refused[e.Sent.Object] = Refusals{}
		}
		r.refused[e.Sent.Object][r.operation[e.Sent.Object]] = e.Sent.Refused
	case e.Request != nil && e.Request.Status < http.StatusMultipleChoices:
		r.request(e.Request)
	case e.Checkpoint != nil:
		phase := Phase{Took: e.At - r.began, SinceLastCreate: e.At - r.began, Families: map[string]Family{}}
		for n := range r.state.Objects() {
			phase.SinceLastCreate = min(phase.SinceLastCreate, e.At-n.Appeared)
		}
		for i, parent := range r.state.Parents {
			family := r.familyOf(i)
			family.Refused = r.refused[i]
			for _, c := range r.state.Changes {
				if c.BySubject && (c.Object.Parent == i || parent.Kind == "Namespace" && c.Object.Namespace == parent.Name) {
					family.Writes++
				}
			}
			phase.Families[r.header.Objects[i].Set] = family
		}
		r.Phases[r.phase] = phase
	}
}

func (r *reader) request(request *history.Request) {
	if request.Verb == "watch" || request.Verb == "list" {
		r.Read[schema.GroupResource{Group: request.Group, Resource: request.Resource}] = true
	}
}
