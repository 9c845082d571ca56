package learn

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
)

const (
	// loopWindow is the time before a checkpoint whose changes are looked at, and mostRecent how many of them.
	loopWindow = time.Second
	mostRecent = 400
)

// Rewrites is what kept changing in a phase, with nothing asked of the subject.
type Rewrites struct {
	// Field is the one that changed most, as in "Widget status.message", or empty if nothing did.
	Field string
	// Rollouts is set if Field is in a Pod template that changed without end. It counts those changes.
	Rollouts int
}

// Rewrites returns what kept changing in a phase. A nil Trial shows nothing.
func (t *Trial) Rewrites(phase int) Rewrites {
	if t == nil || phase >= len(t.checkpoints) {
		return Rewrites{}
	}
	return t.checkpoints[phase].rewrites
}

type recentChanges struct {
	changes []change
	// last is when an object last changed, and progressed when one did in more than a time.
	last, progressed time.Duration
	// rollouts has each object's changes to its Pod template since the last operation, fault or pause. endless has those
	// of this phase that came too late in such a row to be anything but a loop.
	rollouts history.Streaks
	endless  []change
	// endlessRollouts counts the whole of those rows.
	endlessRollouts int
}

type change struct {
	history.Ref
	at            time.Duration
	before, after history.Object
}

func (r *recentChanges) changed(before history.Object, c *history.Change, at time.Duration) {
	if before != nil {
		r.changes = append(r.changes[max(0, len(r.changes)-mostRecent):], change{c.Ref, at, before, c.Object})
		if !reflect.DeepEqual(specIn(before)["template"], specIn(c.Object)["template"]) {
			r.rolledOut(change{c.Ref, at, onlyTemplate(before), onlyTemplate(c.Object)})
		}
	}
	if r.last = at; c.Deleted || !history.SameButTimes(before, c.Object) {
		r.progressed = at
	}
}

func specIn(object history.Object) map[string]any {
	spec, _ := object["spec"].(map[string]any)
	return spec
}

func onlyTemplate(object history.Object) history.Object {
	return history.Object{"spec": map[string]any{"template": specIn(object)["template"]}}
}

func (r *recentChanges) rolledOut(c change) {
	earlier := r.rollouts.Add(c.Ref, c.at)
	if earlier == history.LoopChanges {
		r.endlessRollouts += earlier
	}
	if earlier >= history.LoopChanges {
		r.endless = append(r.endless[max(0, len(r.endless)-mostRecent):], c)
		r.endlessRollouts++
	}
}

// endPhase looks at the last changes only of a subject that is still at work. A rollout may have ended by luck.
func (r *recentChanges) endPhase(now time.Duration, atWork bool) (found Rewrites) {
	switch {
	case len(r.endless) > 0:
		found.Field, _ = commonestField(r.endless)
		found.Rollouts = r.endlessRollouts
	case atWork:
		found.Field = r.fieldAt(now)
	}
	r.rollouts, r.endless, r.endlessRollouts = history.Streaks{}, nil, 0
	return found
}

func (r *recentChanges) fieldAt(now time.Duration) string {
	field, _ := commonestField(slices.DeleteFunc(slices.Clone(r.changes), func(c change) bool { return now-c.at > loopWindow }))
	return field
}

func commonestField(changes []change) (field string, times int) {
	counts := map[string]int{}
	for _, c := range changes {
		for _, path := range flat.Changed(c.before, c.after) {
			counts[c.Kind+" "+flat.Show(flat.WithoutName(path, c.Name))]++
		}
	}
	if len(counts) == 0 {
		return "", 0
	}
	field = slices.MinFunc(slices.Collect(maps.Keys(counts)), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	return field, counts[field]
}

// Loops finds, in a plan of cases, the objects for which the subject rewrites one field over and over. It is a
// listener for [Read].
type Loops struct {
	state *state.State
	phase string
	// latest has each object's last content, and changes its last changes. Those of its status count for one phase.
	latest  map[history.Ref]history.Object
	changes map[history.Ref][]change
	signs   []Sign
}

// Apply takes the next event.
func (l *Loops) Apply(e history.Event, s *state.State) {
	switch c := e.Change; {
	case e.Header != nil:
		*l = Loops{state: s, latest: map[history.Ref]history.Object{}, changes: map[history.Ref][]change{}}
	case e.Phase != "":
		l.phase = e.Phase
	case e.Checkpoint != nil:
		l.conclude()
	case c != nil:
		if before, own := l.latest[c.Ref], l.changes[c.Ref]; before != nil {
			l.changes[c.Ref] = append(own[max(0, len(own)-mostRecent):], change{c.Ref, e.At, before, c.Object})
		}
		l.latest[c.Ref] = c.Object
	}
}

func (l *Loops) conclude() {
	for o := range l.state.Objects() {
		specs := slices.DeleteFunc(slices.Clone(l.changes[o.Ref]), func(c change) bool {
			return reflect.DeepEqual(c.before["spec"], c.after["spec"]) && !reflect.DeepEqual(c.before["status"], c.after["status"])
		})
		changes := specs
		if o.StatusWritten {
			changes = l.changes[o.Ref]
		}
		if l.changes[o.Ref] = specs; len(changes) < history.LoopChanges || !o.Written || !o.Made && o.Link != state.Itself || o.Parent == state.None {
			continue
		}
		if field, times := commonestField(changes); times >= history.LoopChanges {
			l.signs = append(l.signs, Sign{Object: l.state.Parents[o.Parent].Name, CaseFinding: result.CaseFinding{
				Kind: result.CaseLoop, Name: "loop in " + o.Kind, Step: result.CaseStep(l.phase), Value: field,
			}})
		}
	}
}

// Signs returns the loops, also that of a trial which was ended for it.
func (l *Loops) Signs() []Sign {
	l.state.Apply(history.Event{Checkpoint: &history.Checkpoint{}})
	l.conclude()
	return l.signs
}
