package trial

import (
	"slices"
	"sync"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
)

// triggers holds the faults that wait for a request. Each comes once at most.
type triggers struct {
	mu      sync.Mutex
	waiting []*waitingFault
	firing  sync.WaitGroup
	// cuts are the triggers of the [fault.CutWrite] faults that are in force.
	cuts []fault.Trigger
}

type waitingFault struct {
	fault.Fault
	matched int
}

func (t *triggers) add(f fault.Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = append(t.waiting, &waitingFault{Fault: f})
}

// fire injects with the lock free, because a subject that is being stopped may send more requests.
func (t *triggers) fire(r history.Request, inject func(fault.Fault)) {
	var due []fault.Fault
	t.mu.Lock()
	t.waiting = slices.DeleteFunc(t.waiting, func(f *waitingFault) bool {
		if !f.When.Matches(r) {
			return false
		}
		if f.matched++; f.matched <= f.When.Skip || f.Kind.OnWrite() {
			return false
		}
		if due = append(due, f.Fault); f.Kind == fault.CutWrite {
			t.cuts = append(t.cuts, f.When)
		}
		t.firing.Add(1)
		return true
	})
	t.mu.Unlock()
	for _, f := range due {
		inject(f)
		t.firing.Done()
	}
}

// takeForWrite returns the fault that a write is to meet. Only a refusal comes before the write has a status.
func (t *triggers) takeForWrite(r history.Request) (fault.Fault, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, f := range t.waiting {
		if f.Kind.OnWrite() && (f.Kind == fault.RefuseWrite) == (r.Status == 0) && f.matched >= f.When.Skip && f.When.Matches(r) {
			t.waiting = slices.Delete(t.waiting, i, i+1)
			return f.Fault, true
		}
	}
	return fault.Fault{}, false
}

// isCut reports whether a write that has no status yet must be refused.
func (t *triggers) isCut(r history.Request) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return r.Status == 0 && slices.ContainsFunc(t.cuts, func(cut fault.Trigger) bool { return cut.IsAbout(r) })
}

func (t *triggers) endCuts() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cuts = nil
}

func (t *triggers) awaitsCut() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.waiting, func(f *waitingFault) bool { return f.Kind == fault.CutWrite })
}

// cancel returns the faults of some kinds, or of all, that never came, once those that did are in force.
func (t *triggers) cancel(kinds ...fault.Kind) (missed []fault.Fault) {
	t.mu.Lock()
	t.waiting = slices.DeleteFunc(t.waiting, func(f *waitingFault) bool {
		if len(kinds) > 0 && !slices.Contains(kinds, f.Kind) {
			return false
		}
		missed = append(missed, f.Fault)
		return true
	})
	t.mu.Unlock()
	t.firing.Wait()
	return missed
}
