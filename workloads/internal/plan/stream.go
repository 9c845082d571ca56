package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// The limits on a whole plan.
const (
	maxBytes = 128 << 20
	maxCost  = 50_000_000
)

// budget is the size of the requests and variables, and the CEL cost of planning them.
type budget struct{ bytes, cost uint64 }

// stream plans the operations of one step, one at a time.
type stream struct {
	*planner
	step    *spec.Step
	pool    []*state // the objects that it may choose from
	actions []*spec.Action
	times   []time.Duration // one for each action, then the step's end
	done    int
}

func (p *planner) open(step *spec.Step, start time.Duration) (*stream, error) {
	s, t := &stream{planner: p, step: step}, step.Traffic
	count := t.Count
	if step.Verb != spec.Create {
		if err := s.fillPool(); err != nil {
			return nil, err
		}
	}
	if step.Verb != spec.Create && step.Verb != spec.Churn && (count == spec.All || count > len(s.pool)) {
		count = len(s.pool)
	}
	// A fault that is never injected would read as one that was healed.
	if first := t.Mix[0]; len(s.pool) == 0 && (first.Child != nil || first.Mutation != nil && first.Mutation.Child != nil) {
		return nil, step.Node.Errorf("this step changes children, but selects no %s: check its where, and the parameters", t.Set.Name)
	}
	for i, share := range spec.Apportion(t.Mix, count) {
		s.actions = append(s.actions, slices.Repeat([]*spec.Action{&t.Mix[i]}, share)...)
	}
	if len(t.Mix) > 1 {
		p.random.Shuffle(count, func(i, j int) { s.actions[i], s.actions[j] = s.actions[j], s.actions[i] })
	}
	s.schedule(start)
	return s, nil
}

func (s *stream) fillPool() error {
	t := s.step.Traffic
	for i, object := range s.bySet[t.Set] {
		s.spent.cost++
		if object.exists == t.Deleted {
			continue
		}
		before := s.spent
		chosen, err := s.holds(t.Where, object)
		if err == nil {
			err = s.checkBudget(before, len(s.bySet[t.Set])-i-1)
		}
		if err != nil {
			return err
		}
		if chosen {
			s.pool = append(s.pool, object)
		}
	}
	return nil
}

func (s *stream) schedule(start time.Duration) {
	t, count := s.step.Traffic, len(s.actions)
	after := func(operations int) time.Duration {
		if t.Rate == 0 {
			return 0
		}
		return time.Duration(float64(operations) * float64(time.Second) / t.Rate)
	}
	for i := range count {
		offset := after(i - i%t.Burst)
		if t.Poisson { // Given their number, the arrivals of a Poisson process are uniform over the span.
			offset = time.Duration(s.random.Int64N(int64(after(count))))
		}
		s.times = append(s.times, start+offset)
	}
	slices.Sort(s.times)
	s.times = append(s.times, start+after(count))
}

// peek returns the time of the next operation, or else of the step's end.
func (s *stream) peek() (at time.Duration, more bool) {
	return s.times[s.done], s.done < len(s.actions)
}

func (s *stream) emit() error {
	before := s.spent
	object, err := s.choose()
	if err != nil {
		return err
	}
	var ops []*Op
	if object != nil {
		if ops, err = s.apply(s.step, *s.actions[s.done], object); err != nil {
			return err
		}
	}
	for _, op := range ops {
		s.spent.bytes += uint64(len(op.Body))
		s.entries = append(s.entries, Entry{At: s.times[s.done], Op: op})
	}
	if s.step.Traffic.Settled {
		s.entries = append(s.entries, Entry{At: s.times[s.done], Settle: true, Barrier: true})
	}
	s.done++
	return s.checkBudget(before, len(s.actions)-s.done)
}

// checkBudget takes the rest of a step to be like its latest part, so as to refuse it before building it.
func (s *stream) checkBudget(before budget, left int) error {
	if s.spent.bytes+(s.spent.bytes-before.bytes)*uint64(left) > maxBytes {
		return s.step.Node.Errorf("this step takes the plan's requests and variables over the limit of %d MiB", maxBytes>>20)
	}
	if s.spent.cost+(s.spent.cost-before.cost)*uint64(left) > maxCost {
		return s.step.Node.Errorf("this step takes the plan's expressions over the limit of %d steps", maxCost)
	}
	return nil
}

// choose returns the object of the next operation, or nil if another track has deleted it.
func (s *stream) choose() (*state, error) {
	if s.step.Verb != spec.Churn && s.step.Verb != spec.Create {
		if object := s.pool[s.done]; object.exists != s.step.Traffic.Deleted {
			return object, nil
		}
		return nil, nil
	}
	for {
		s.keepPoolFilled()
		verb := s.actions[s.done].Verb
		if verb == spec.Create {
			object, err := s.newObject(s.step)
			s.pool = append(s.pool, object)
			return object, err
		}
		if len(s.pool) == 0 {
			return nil, s.step.Node.Errorf("no %s is left for operation %d of this churn: create more first", s.step.Traffic.Set.Name, s.done+1)
		}
		i := s.draw(verb)
		object := s.pool[i]
		if !object.exists || verb == spec.Delete {
			s.pool[i] = s.pool[len(s.pool)-1]
			s.pool = s.pool[:len(s.pool)-1]
		}
		if object.exists {
			return object, nil
		}
	}
}

// keepPoolFilled brings a later create forward if there is nothing to act on, or only one object left to delete.
func (s *stream) keepPoolFilled() {
	rest := s.actions[s.done:]
	if len(s.pool) == 0 || len(s.pool) == 1 && rest[0].Verb == spec.Delete {
		if i := slices.IndexFunc(rest, func(a *spec.Action) bool { return a.Verb == spec.Create }); i > 0 {
			rest[0], rest[i] = rest[i], rest[0]
		}
	}
}

// draw returns a place in the pool. The hot objects are its first, and deletes spare them.
func (s *stream) draw(verb spec.Verb) int {
	const resolution = 1 << 30
	t := s.step.Traffic
	if t.HotShare == 0 || t.HotObjects >= len(s.pool) {
		return s.random.IntN(len(s.pool))
	}
	if verb != spec.Delete && s.random.IntN(resolution) < int(t.HotShare*resolution) {
		return s.random.IntN(t.HotObjects)
	}
	return t.HotObjects + s.random.IntN(len(s.pool)-t.HotObjects)
}

// about adds the object to an error in one of its expressions.
func about(object *state, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (for the %s with index %d)", err, object.Set.Name, object.index)
}
