package learn

import (
	"cmp"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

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

// LastRewrites returns what kept changing as a history ended.
func LastRewrites(from io.Reader) (Rewrites, error) {
	recent, objects := newRecentChanges(), state.New("", nil)
	var last time.Duration
	for e, err := range history.Read(from) {
		if err != nil {
			return Rewrites{}, err
		}
		if e.Change != nil && !e.Change.Bookkeeping() {
			last = e.At
			recent.changed(objects.Content(e.Change.Ref), e.Change, e.At)
			objects.Apply(e)
		}
	}
	return Rewrites{Field: recent.fieldAt(last)}, nil
}

type recentChanges struct {
	changes []change
	// progressed is when an object last changed in more than a time.
	progressed time.Duration
	// rollouts has each object's changes to its Pod template since the last operation, fault or pause. endless has those
	// of this phase that came too late in such a row to be anything but a loop.
	rollouts map[history.Ref]streak
	endless  []change
	// endlessRollouts counts the whole of those rows.
	endlessRollouts int
}

type change struct {
	history.Ref
	at            time.Duration
	before, after history.Object
}

type streak struct {
	changes int
	last    time.Duration
}

func newRecentChanges() *recentChanges {
	return &recentChanges{rollouts: map[history.Ref]streak{}}
}

func (r *recentChanges) changed(before history.Object, c *history.Change, at time.Duration) {
	if before != nil {
		r.changes = append(r.changes[max(0, len(r.changes)-mostRecent):], change{c.Ref, at, before, c.Object})
		if was, now := templateOf(before), templateOf(c.Object); !reflect.DeepEqual(was, now) {
			r.rolledOut(change{c.Ref, at, history.Object{"spec": map[string]any{"template": was}}, history.Object{"spec": map[string]any{"template": now}}})
		}
	}
	if c.Deleted || !history.SameButTimes(before, c.Object) {
		r.progressed = at
	}
}

func templateOf(object history.Object) any {
	spec, _ := object["spec"].(map[string]any)
	return spec["template"]
}

func (r *recentChanges) rolledOut(c change) {
	s := r.rollouts[c.Ref]
	if c.at-s.last > history.LoopPause {
		s.changes = 0
	}
	r.rollouts[c.Ref] = streak{s.changes + 1, c.at}
	if s.changes == history.LoopChanges {
		r.endlessRollouts += s.changes
	}
	if s.changes >= history.LoopChanges {
		r.endless = append(r.endless[max(0, len(r.endless)-mostRecent):], c)
		r.endlessRollouts++
	}
}

// endPhase looks at the last changes only of a subject that is still at work. A rollout may have ended by luck.
func (r *recentChanges) endPhase(now time.Duration, atWork bool) (found Rewrites) {
	switch {
	case len(r.endless) > 0:
		found = Rewrites{Field: commonestField(r.endless), Rollouts: r.endlessRollouts}
	case atWork:
		found.Field = r.fieldAt(now)
	}
	r.endless, r.endlessRollouts = nil, 0
	clear(r.rollouts)
	return found
}

func (r *recentChanges) fieldAt(now time.Duration) string {
	return commonestField(slices.DeleteFunc(slices.Clone(r.changes), func(c change) bool { return now-c.at > loopWindow }))
}

func commonestField(changes []change) string {
	counts := map[string]int{}
	for _, c := range changes {
		for _, path := range flat.Changed(c.before, c.after) {
			counts[c.Kind+" "+flat.Show(flat.WithoutName(path, c.Name))]++
		}
	}
	if len(counts) == 0 {
		return ""
	}
	return slices.MinFunc(slices.Collect(maps.Keys(counts)), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}
