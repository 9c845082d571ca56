package history

import (
	"regexp"
	"slices"
	"sync/atomic"
	"time"
)

// LoopChanges is how often an object changes, with no operation between, before that is taken for a loop.
const LoopChanges = 20

// timestamp matches a time as RFC 3339 and Go's fmt write it, a time of day, and Unix time from 2023 to 2033.
var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T _]\d\d:?\d\d:?\d\d(?:\.\d+)?(?:Z| ?[-+]\d\d:?\d\d)?(?: [A-Z]{3,5})?(?: m=[-+][\d.]+)?` +
	`|\b\d\d:\d\d:\d\d(?:\.\d+)?\b|\b1[7-9]\d{8}(?:\d{3}){0,3}\b`)

// WithoutTimes replaces each time in a text.
func WithoutTimes(text string) string { return timestamp.ReplaceAllString(text, "<time>") }

// Bookkeeping reports whether objects of a kind come and change whatever happens to the others.
func (r Ref) Bookkeeping() bool { return r.Kind == "Event" || r.Kind == "Lease" }

// SameButTimes reports whether two versions of an object differ in nothing but times and their version.
func SameButTimes(before, after Object) bool {
	return sameButTimes(map[string]any(before), map[string]any(after))
}

func sameButTimes(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		if !ok || len(a) != len(b) {
			return false
		}
		for key, value := range a {
			if other, has := b[key]; !has || key != "resourceVersion" && key != "generation" && !sameButTimes(value, other) {
				return false
			}
		}
		return true
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameButTimes)
	case string:
		b, ok := b.(string)
		return ok && sameTextButTimes(a, b)
	}
	return a == b
}

// sameTextButTimes looks for times only where the texts differ. Searching all of a long text takes longer than a
// subject takes to write it, and the observer would fall ever further behind.
func sameTextButTimes(a, b string) bool {
	for a != b {
		i := 0
		for i < min(len(a), len(b)) && a[i] == b[i] {
			i++
		}
		startA, endA := timeAt(a, i)
		startB, endB := timeAt(b, i)
		if startA < 0 || startA != startB {
			return false
		}
		a, b = a[endA:], b[endB:]
	}
	return true
}

// timeAt returns the bounds of the time that holds or ends at an index, or -1.
func timeAt(text string, i int) (start, end int) {
	const longestTime = 72
	from := max(0, i-longestTime)
	for _, found := range timestamp.FindAllStringIndex(text[from:min(len(text), i+longestTime)], -1) {
		if start, end = from+found[0], from+found[1]; start <= i && i <= end {
			return start, end
		}
	}
	return -1, -1
}

// Progress says whether the recorded objects are still getting somewhere.
type Progress struct {
	// Changes grows with each change that is more than a new time, until an object changes so often that it is in a loop.
	Changes int64
	// Objects is how many exist.
	Objects int64
}

// meter counts the changes that make progress, and weighs those that the workload does not account for. One goroutine
// writes it, and any may read its atomic fields.
type meter struct {
	changes, objects atomic.Int64
	runaway          atomic.Pointer[Runaway]

	repeats                           map[Ref]int // since the last operation
	operations, created, createdBytes int
	// streaks has an entry for each object that has changed with no progress.
	streaks Streaks
	// allowed is how many more such changes the operations of this phase account for.
	allowed, rewrites int
	// waste is their bytes, less wasteRate for each second up to weighed.
	waste   float64
	weighed time.Duration
}

func (m *meter) operation() {
	if len(m.repeats) > 0 {
		m.repeats = map[Ref]int{} // To clear it would take as long as it was ever large.
	}
	m.operations++
	m.allowed += rewritesPerOperation
}

func (m *meter) changed(c *Change, at time.Duration, before, after Object) {
	if before == nil && !c.Deleted {
		m.create(c)
	}
	if c.Bookkeeping() {
		return
	}
	switch {
	case before == nil && !c.Deleted:
		m.objects.Add(1)
	case before != nil && c.Deleted:
		m.objects.Add(-1)
	case SameButTimes(before, after):
		m.rewrite(c, at)
		return
	}
	if m.repeats[c.Ref]++; m.repeats[c.Ref] <= LoopChanges {
		m.changes.Add(1)
	} else {
		m.rewrite(c, at)
	}
}

// Progress may be called from any goroutine.
func (w *Writer) Progress() Progress {
	return Progress{Changes: w.meter.changes.Load(), Objects: w.meter.objects.Load()}
}
