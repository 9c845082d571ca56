package explore

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
)

// loopTime is how long a step of a case that loops is watched.
const loopTime = 10 * time.Second

// batch is some cases that run in one cluster.
type batch struct {
	cases []cases.Case
	last  result.CaseStep
	// times is how often it runs on each side, and wait how long each phase lasts at least.
	times int
	wait  time.Duration
	// optional is set if a part of it that has to wait for a cluster is dropped once the time is up.
	optional bool
	// loops is set if its cases are expected never to settle.
	loops bool
}

// withControls adds plain copies of each sample. What they show is not a case's doing.
func (b batch) withControls(copies int) []cases.Case {
	all := slices.Clone(b.cases)
	for i, c := range b.cases {
		if !slices.ContainsFunc(b.cases[:i], func(other cases.Case) bool { return other.Sample == c.Sample }) {
			all = append(all, slices.Repeat([]cases.Case{{Sample: c.Sample}}, copies)...)
		}
	}
	return all
}

// room is how many cases one cluster takes.
func (s *search) room() int {
	const phaseTime, fewest = 6 * time.Second, 3
	return min(batchSize, max(fewest, int(phaseTime/max(time.Millisecond, s.planner.Pace))))
}

// parts divides a batch among clusters if the subject is slow. One that limits its own requests, or has one worker, gets
// more done as several processes.
func (s *search) parts(b batch) []batch {
	parts := make([]batch, (len(b.cases)+s.room()-1)/s.room())
	for i := range parts {
		parts[i] = b
		parts[i].cases = b.cases[i*len(b.cases)/len(parts) : (i+1)*len(b.cases)/len(parts)]
	}
	return parts
}

// atOnce is how many parts of a batch run together.
func (s *search) atOnce(times int) int { return max(1, cap(s.turns)/(len(s.programs)*times)) }

// spread tries the parts of a batch.
func (s *search) spread(ctx context.Context, parts []batch) (map[string][]learn.Sign, error) {
	shown := make([]map[string][]learn.Sign, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	atOnce := s.atOnce(parts[0].times)
	group.SetLimit(atOnce)
	for i, part := range parts {
		group.Go(func() (err error) {
			if i < atOnce || !part.optional || s.hasTime() {
				shown[i], err = s.try(ctx, part)
			}
			return err
		})
	}
	err, all := group.Wait(), map[string][]learn.Sign{}
	for _, part := range shown {
		maps.Copy(all, part)
	}
	return all, err
}

// try returns what each case shows, by its key. A case that spoils the trial is found, and the others run without it.
func (s *search) try(ctx context.Context, b batch) (map[string][]learn.Sign, error) {
	// With no base, it takes two to see what goes by the spec alone.
	all := b.withControls(3 - len(s.programs))
	plan, err := s.planner.Plan(all, b.last, b.wait)
	if err != nil {
		return nil, err
	}
	for i := range plan.Phases {
		if b.loops {
			plan.Phases[i].Timeout = min(plan.Phases[i].Timeout, loopTime)
		}
	}
	began := time.Now()
	sides, err := s.runAll(ctx, plan, b.times)
	if err != nil {
		return nil, err
	}
	s.lastTook.Store(int64(time.Since(began)))
	trials := slices.Concat(sides...)
	if b.optional && trials[0].whole {
		s.pace.Store(int64(trials[0].pace()))
	}
	if slices.ContainsFunc(trials, func(o *observation) bool { return o.fatal != nil }) && len(b.cases) > 1 {
		return s.tryHalves(ctx, b)
	}
	for _, o := range trials {
		if o.fatal != nil {
			o.add(cases.Name(all[0], 0), *o.fatal)
		}
	}
	judged, shown := judge(sides), map[string][]learn.Sign{}
	refusals := map[string]string{}
	for _, sign := range trials[len(trials)-1].states.Refusals() {
		refusals[sign.Object] = sign.Value
	}
	var innocent []cases.Case
	for i, c := range b.cases {
		name := cases.Name(c, i)
		if refusals[name] != "" {
			s.refusals.Set(c.Key(), trials[0].names.ReplaceAllString(refusals[name], cases.OwnName))
		}
		if refusals[name] != "" || slices.ContainsFunc(trials, func(o *observation) bool { return len(o.faults[name]) > 0 }) {
			s.failed.Set(c.Key(), true)
		}
		shown[c.Key()] = slices.DeleteFunc(judged[name], func(sign learn.Sign) bool {
			return !c.IsControl() && controlShows(judged, all, len(b.cases), c, sign)
		})
		if !slices.ContainsFunc(trials, func(o *observation) bool { return o.isSpoiledBy(name) }) {
			innocent = append(innocent, c)
		}
	}
	if b.optional && len(innocent) == len(b.cases) && slices.ContainsFunc(trials, func(o *observation) bool { return !o.whole }) {
		s.unsettled.Add(int64(len(innocent)))
	}
	if len(innocent) == 0 || len(innocent) == len(b.cases) || b.loops || s.isDecidedBy(shown) {
		return shown, nil
	}
	b.cases = innocent
	again, err := s.try(ctx, b)
	maps.Copy(shown, again)
	return shown, err
}

func (o *observation) isSpoiledBy(object string) bool {
	return !o.whole && slices.ContainsFunc(o.faults[object], func(f result.CaseFinding) bool { return f.Kind != result.CaseError })
}

func controlShows(judged signs, all []cases.Case, first int, c cases.Case, sign learn.Sign) bool {
	for i := first; i < len(all); i++ {
		like := judged.find(cases.Name(all[i], i), sign.Name)
		if all[i].Sample == c.Sample && like != nil && severityOf(like.CaseFinding) >= severityOf(sign.CaseFinding) {
			return true
		}
	}
	return false
}

// tryHalves looks for a case that ends the subject. Once it has one, the rest is tried only if there is time.
func (s *search) tryHalves(ctx context.Context, b batch) (map[string][]learn.Sign, error) {
	first, second := b, b
	first.cases, second.cases = b.cases[:len(b.cases)/2], b.cases[len(b.cases)/2:]
	shown, err := s.try(ctx, first)
	if err != nil || s.isDecidedBy(shown) {
		return shown, err
	}
	rest, err := s.try(ctx, second)
	maps.Copy(shown, rest)
	return shown, err
}

// isDecidedBy reports whether there is a failure to confirm, and no need or no time to look further.
func (s *search) isDecidedBy(shown map[string][]learn.Sign) bool {
	fails := func(sign learn.Sign) bool { return isFailure(sign.CaseFinding) }
	return (s.compares() || !s.hasTime()) && slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(shown))...), fails)
}
