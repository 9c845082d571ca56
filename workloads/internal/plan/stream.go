package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// budget is what the plan has used of its limits. A step is charged for its objects and operations before it is built.
type budget struct {
	objects, operations int
	bytes, cost         uint64
}

func (p *planner) checkBudget(n *yamlfile.Node, b budget) {
	switch {
	case b.objects > spec.MaxObjects:
		p.failf(n, "this takes the workload over the limit of %d objects", spec.MaxObjects)
	case b.operations > spec.MaxOperations:
		p.failf(n, "this takes the workload over the limit of %d operations", spec.MaxOperations)
	case b.bytes > spec.MaxBytes:
		p.failf(n, "this takes the plan's requests and variables over the limit of %d MiB", spec.MaxBytes>>20)
	case b.cost > spec.MaxCost:
		p.failf(n, "this takes the plan's expressions over the limit of %d steps", spec.MaxCost)
	}
}

// stream plans the operations of one step, one at a time.
type stream struct {
	*planner
	*spec.Traffic
	step    *spec.Step
	pool    []*state // the objects that it may choose from
	actions []*spec.Action
	times   []time.Duration // one for each action, then the step's end
	done    int
}

func (p *planner) open(step *spec.Step, start time.Duration) *stream {
	s := &stream{planner: p, Traffic: step.Traffic, step: step}
	count := s.Count
	if step.Verb != spec.Create {
		s.fillPool()
	}
	if step.Verb != spec.Create && step.Verb != spec.Churn && (count == spec.All || count > len(s.pool)) {
		count = len(s.pool)
	}
	// A fault that is never injected would read as one that was healed.
	if len(s.pool) == 0 && s.Actions[0].Child != nil {
		p.failf(step.Node, "this step changes children, but selects no %s: check its where, and the parameters", s.Set.Name)
	}
	if s.Rate > 0 && float64(count)/s.Rate > spec.MaxDuration.Seconds() {
		p.failf(step.Node, "at this rate the step is over the limit of %s", spec.MaxDuration)
	}
	p.spent.operations += count
	for i, share := range apportion(s.Actions, count) {
		s.actions = append(s.actions, slices.Repeat([]*spec.Action{&s.Actions[i]}, share)...)
		switch s.Actions[i].Verb {
		case spec.Create:
			p.spent.objects += share
		case spec.Recreate:
			p.spent.operations += share
		}
	}
	p.checkBudget(step.Node, p.spent)
	if len(s.Actions) > 1 {
		p.random.Shuffle(count, func(i, j int) { s.actions[i], s.actions[j] = s.actions[j], s.actions[i] })
	}
	s.schedule(start)
	return s
}

// apportion divides count by weight. What is left over goes to the largest remainders.
func apportion(mix []spec.Action, count int) []int {
	total := lists.Sum(mix, func(action spec.Action) int64 { return int64(action.Weight) })
	shares, remainders, left := make([]int, len(mix)), make([]int64, len(mix)), count
	for i, action := range mix {
		exact := int64(count) * int64(action.Weight)
		shares[i], remainders[i] = int(exact/total), exact%total
		left -= shares[i]
	}
	for range left {
		largest := slices.Index(remainders, slices.Max(remainders))
		shares[largest], remainders[largest] = shares[largest]+1, -1
	}
	return shares
}

func (s *stream) fillPool() {
	all := s.bySet[s.Set]
	for i := 0; i < len(all) && s.err == nil; i++ {
		s.spent.cost++
		before := s.spent
		if all[i].exists != s.Deleted && s.holds(s.Where, all[i]) {
			s.pool = append(s.pool, all[i])
		}
		s.checkRest(before, len(all)-i-1)
	}
}

func (s *stream) schedule(start time.Duration) {
	count := len(s.actions)
	after := func(operations int) time.Duration {
		if s.Rate == 0 {
			return 0
		}
		return time.Duration(float64(operations) * float64(time.Second) / s.Rate)
	}
	for i := range count {
		offset := after(i - i%s.Burst)
		if s.Arrivals == spec.Poisson { // Given their number, the arrivals of a Poisson process are uniform over the span.
			offset = time.Duration(s.random.Int64N(int64(after(count))))
		}
		s.times = append(s.times, start+offset)
	}
	slices.Sort(s.times)
	s.times = append(s.times, start+after(count))
}

// now is the time of the next operation, or else of the step's end.
func (s *stream) now() time.Duration { return s.times[s.done] }

func (s *stream) emit() {
	before := s.spent
	if object := s.choose(); object != nil && s.err == nil {
		s.apply(*s.actions[s.done], object)
	}
	if s.Arrivals == spec.Settled {
		s.add(Entry{Entry: spec.Entry{At: s.now(), Settle: true}})
	}
	s.done++
	s.checkRest(before, len(s.actions)-s.done)
}

// checkRest takes the rest of a step to be like its latest part, so as to refuse it before building it.
func (s *stream) checkRest(before budget, left int) {
	expected := s.spent
	expected.bytes += (s.spent.bytes - before.bytes) * uint64(left)
	expected.cost += (s.spent.cost - before.cost) * uint64(left)
	s.checkBudget(s.step.Node, expected)
}

func (s *stream) apply(action spec.Action, object *state) {
	if action.Verb != spec.Recreate {
		s.operate(&Op{Action: action, Kind: s.As, ownEffect: s.Effect}, object)
		return
	}
	s.apply(spec.Action{Verb: spec.Delete}, object)
	object.revision++
	if s.step.Verb == spec.Recreate {
		s.assign(object, s.With)
	}
	s.apply(spec.Action{Verb: spec.Create}, object)
}

// operate gives an operation its body and effect, and adds it.
func (s *stream) operate(op *Op, object *state) {
	allowed := s.holds(object.Set.Effect, object)
	switch m := op.Mutation; {
	case op.Verb == spec.Create:
		object.rendered = object.revision
		op.Body = s.render(object)
	case m != nil:
		op.Body, op.ownEffect = s.mutate(s.step.Node, object, m), cmp.Or(op.ownEffect, m.Effect)
	}
	allowed = s.holds(object.Set.Effect, object) || allowed
	if !allowed || op.Mutation != nil && op.Mutation.Pick != nil {
		op.ownEffect = cmp.Or(op.ownEffect, new(false))
	}
	s.addOp(spec.Entry{At: s.now(), Node: s.step.Node}, op, object)
	if !op.deletesNamespace() {
		return
	}
	// Each object that goes with a namespace is expected to go.
	for _, inside := range s.namespace(object.Name).contents {
		if s.spent.cost++; inside.exists {
			s.operate(&Op{Action: spec.Action{Verb: spec.Delete}}, inside)
		}
	}
}

// choose returns the object of the next operation, or nil if another track has deleted it.
func (s *stream) choose() *state {
	if s.step.Verb != spec.Churn && s.step.Verb != spec.Create {
		if object := s.pool[s.done]; object.exists != s.Deleted {
			return object
		}
		return nil
	}
	for {
		s.keepPoolFilled()
		verb := s.actions[s.done].Verb
		if verb == spec.Create {
			object := s.newObject(s.Set)
			s.assign(object, s.With)
			s.name(object)
			s.pool = append(s.pool, s.register(s.step.Node, object))
			return s.pool[len(s.pool)-1]
		}
		if len(s.pool) == 0 {
			s.failf(s.step.Node, "no %s is left for operation %d of this churn: create more first", s.Set.Name, s.done+1)
			return nil
		}
		i := s.draw(verb)
		object := s.pool[i]
		if !object.exists || verb == spec.Delete {
			s.pool[i] = s.pool[len(s.pool)-1]
			s.pool = s.pool[:len(s.pool)-1]
		}
		if object.exists {
			return object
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
	if s.Hot.Share == 0 || s.Hot.Objects >= len(s.pool) {
		return s.random.IntN(len(s.pool))
	}
	if verb != spec.Delete && s.random.IntN(resolution) < int(s.Hot.Share*resolution) {
		return s.random.IntN(s.Hot.Objects)
	}
	return s.Hot.Objects + s.random.IntN(len(s.pool)-s.Hot.Objects)
}
