package trial

import (
	"slices"
	"sync"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

// triggers holds the faults that wait for a request. Each comes once at most.
type triggers struct {
	mu      sync.Mutex
	waiting []*waitingFault
	firing  sync.WaitGroup
}

type waitingFault struct {
	workloads.Fault
	matched int
}

func (t *triggers) add(f workloads.Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = append(t.waiting, &waitingFault{Fault: f})
}

// fire injects with the lock free, because a subject that is being stopped may send more requests.
func (t *triggers) fire(r history.Request, inject func(workloads.Fault)) {
	var due []workloads.Fault
	t.mu.Lock()
	t.waiting = slices.DeleteFunc(t.waiting, func(f *waitingFault) bool {
		if !fault.Trigger(f.When).Matches(r) {
			return false
		}
		if f.matched++; f.matched <= f.When.Skip || fault.Kind(f.Kind).OnWrite() {
			return false
		}
		due = append(due, f.Fault)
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
func (t *triggers) takeForWrite(r history.Request) (workloads.Fault, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, f := range t.waiting {
		if fault.Kind(f.Kind).OnWrite() && (f.Kind == workloads.RefuseWrite) == (r.Status == 0) && f.matched >= f.When.Skip && fault.Trigger(f.When).Matches(r) {
			t.waiting = slices.Delete(t.waiting, i, i+1)
			return f.Fault, true
		}
	}
	return workloads.Fault{}, false
}

// cancel returns the faults of some kinds, or of all, that never came, once those that did are in force.
func (t *triggers) cancel(kinds ...workloads.FaultKind) (missed []workloads.Fault) {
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
