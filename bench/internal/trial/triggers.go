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
		if f.matched++; f.matched > f.When.Skip {
			due = append(due, f.Fault)
			t.firing.Add(1)
		}
		return f.matched > f.When.Skip
	})
	t.mu.Unlock()
	for _, f := range due {
		inject(f)
		t.firing.Done()
	}
}

// cancel returns the faults that never came, once those that did are in force.
func (t *triggers) cancel() (missed []workloads.Fault) {
	t.mu.Lock()
	for _, f := range t.waiting {
		missed = append(missed, f.Fault)
	}
	t.waiting = nil
	t.mu.Unlock()
	t.firing.Wait()
	return missed
}
