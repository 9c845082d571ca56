package explore

import (
	"context"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/lists"
)

// prepare runs each sample as it is, twice on each side of a comparison. It leaves no generator if no sample
// can be the start of a case.
func (s *search) prepare(ctx context.Context) error {
	shared, err := s.rig.PlanOf(0)
	if err != nil {
		return err
	}
	samples, err := cases.Samples(shared, s.rig.CRDs(len(s.programs)-1))
	if err != nil || len(samples) == 0 {
		s.found.Limit = "the workload has no custom resource of which there can be copies"
		return err
	}
	if s.planner, err = cases.NewPlanner(s.rig.Plan, samples, s.scratch, nil, nil); err != nil {
		return err
	}
	controls := lists.Map(samples, func(sample *cases.Sample) cases.Case { return cases.Case{Sample: sample} })
	plan, err := s.planner.Plan(controls, result.StepCreate, 0)
	if err != nil {
		return err
	}
	sides, err := s.runAll(ctx, plan, len(s.programs))
	if err != nil {
		return err
	}
	seen, judged := sides[0][0], judge(sides)
	samples = nil
	for i, c := range controls {
		name := cases.Name(c, i)
		// A subject may reject a lean copy, as for an even number of members.
		fails := func(name string) bool { return seen.limited[name] || len(seen.faults[name]) > 0 }
		rejected := fails(name) && i+1 < len(controls) && c.Sample.Like(controls[i+1].Sample) && !fails(cases.Name(controls[i+1], i+1))
		if children, written := seen.children[name]; written && !rejected && seen.fatal == nil && !seen.isSpoiledBy(name) && !slices.ContainsFunc(samples, c.Sample.Like) {
			c.Sample.Handling = children.Handling
			c.Sample.Writes, c.Sample.ReadsNodes, c.Sample.DeletesNamespaces = seen.writes[name], seen.readsNodes, s.options.Controllers != envtest.None
			samples = append(samples, c.Sample)
			s.collect([]cases.Case{c}, map[string][]learn.Sign{c.Key(): lists.Filter(judged[name], s.isNews)})
		}
	}
	if len(samples) == 0 {
		s.found.Limit = "the subject fails on the workload's own objects, or writes nothing for them"
		return nil
	}
	if s.planner, err = cases.NewPlanner(s.rig.Plan, samples, s.scratch, nil, nil); err != nil {
		return err
	}
	s.planner.Pace, s.earlier = seen.pace(), cases.Kept(s.corpus, samples)
	if s.lags {
		s.planner.Pace *= 3 // A few objects fit into the burst of a client's rate limit, and so overstate its speed.
	}
	shown, err := examples(s.options.Sides[len(s.programs)-1].Dir, samples)
	if err != nil {
		return err
	}
	s.generator, err = cases.NewGenerator(samples, shown, s.head().Texts(), s.rig.Plan.Seed)
	return err
}

// isNews reports whether the workload may have missed what a plain copy shows. It measures no delays, and may show no
// difference because it did not settle.
func (s *search) isNews(sign learn.Sign) bool {
	return sign.Name == delayName || s.compares() && !s.workloadDiffers && !isFailure(sign.CaseFinding)
}
