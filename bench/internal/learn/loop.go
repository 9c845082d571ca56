package learn

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
)

const (
	// loopWindow is the time before a checkpoint whose changes are looked at, and mostRecent how many of them.
	loopWindow = time.Second
	mostRecent = 400
)

// Loop is the field that changed most just before a checkpoint at which the subject was still at work.
type Loop struct {
	// Field is as in "Widget status.message", or empty if nothing changed.
	Field   string
	Objects int
}

// Loop returns what kept changing at the end of a phase. A nil Trial shows nothing.
func (t *Trial) Loop(phase int) Loop {
	if t == nil || phase >= len(t.checkpoints) {
		return Loop{}
	}
	return t.checkpoints[phase].loop
}

// LastLoop returns what kept changing as a history ended.
func LastLoop(from io.Reader) (Loop, error) {
	var recent recentChanges
	var last time.Duration
	for e, err := range history.Read(from) {
		if err != nil {
			return Loop{}, err
		}
		if e.Change != nil && !e.Change.Bookkeeping() {
			last = e.At
			recent.changed(e.Change, e.At)
		}
	}
	return recent.loop(last), nil
}

type recentChanges struct {
	latest  map[history.Ref]history.Object
	changes []recentChange
	// progressed is when an object last changed in more than a time.
	progressed time.Duration
}

type recentChange struct {
	history.Ref
	at            time.Duration
	before, after history.Object
}

func (r *recentChanges) changed(c *history.Change, at time.Duration) {
	if r.latest == nil {
		r.latest = map[history.Ref]history.Object{}
	}
	if before := r.latest[c.Ref]; before != nil {
		r.changes = append(r.changes[max(0, len(r.changes)-mostRecent):], recentChange{c.Ref, at, before, c.Object})
	}
	if c.Deleted || !history.SameButTimes(r.latest[c.Ref], c.Object) {
		r.progressed = at
	}
	r.latest[c.Ref] = c.Object
}

func (r *recentChanges) loop(now time.Duration) Loop {
	counts, objects := map[string]int{}, map[history.Ref]bool{}
	for _, c := range r.changes {
		if now-c.at > loopWindow {
			continue
		}
		objects[c.Ref] = true
		before, after := flat.Fields(c.before), flat.Fields(c.after)
		for _, path := range keysOf(before, after) {
			if before[path] != after[path] {
				counts[c.Kind+" "+flat.Show(strings.ReplaceAll(path, c.Name, "<name>"))]++
			}
		}
	}
	if len(counts) == 0 {
		return Loop{}
	}
	field := slices.MinFunc(slices.Collect(maps.Keys(counts)), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return Loop{Field: field, Objects: len(objects)}
}
