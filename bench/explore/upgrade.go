package explore

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// The trials of an upgrade. The first two only restart a side, and so show what is not the upgrade's doing.
const (
	baseRestart = iota
	headRestart
	upgrade
	rollback
	takeovers
)

// stageOf names all but the control.
var stageOf = [takeovers]result.Stage{headRestart: result.StageRestart, upgrade: result.StageUpgrade, rollback: result.StageRollback}

// tryUpgrade has the head take over the workload's objects and some cases from the base.
func (s *search) tryUpgrade(ctx context.Context) error {
	s.report("trying the upgrade")
	began := time.Now()
	chosen, plans, err := s.planTakeovers()
	if err != nil {
		return err
	}
	trials, err := s.runTakeovers(ctx, plans)
	if err != nil {
		return err
	}
	u, shown := s.found.Upgrade, judgeTakeovers(trials)
	u.Objects, u.Takeover, u.Restart = len(trials[upgrade].existing), trials[upgrade].takeover, trials[baseRestart].takeover
	if control := trials[baseRestart]; !control.whole || !trials[upgrade].whole && trials[upgrade].failure == "" {
		u.Limit, u.Unsettled = "the subject did not settle at every step", control.whole
	}
	// What shows in few objects may be chance, and so must show twice.
	if slices.ContainsFunc(slices.Concat(shown[:]...), func(same []learn.Sign) bool { return len(same) < 3 }) {
		if trials, err = s.runTakeovers(ctx, plans); err != nil {
			return err
		}
		for i, again := range judgeTakeovers(trials) {
			shown[i] = lists.Filter(shown[i], func(same []learn.Sign) bool { return len(same) >= 3 || hasName(again, same[0].Name) })
		}
	}
	for i, groups := range shown {
		if err := s.addTakeover(stageOf[i], groups, chosen, plans[i]); err != nil {
			return err
		}
	}
	u.Seconds = time.Since(began).Seconds()
	return nil
}

// planTakeovers gives all trials the same objects. It returns the cases among those by their names.
func (s *search) planTakeovers() (chosen map[string]cases.Case, plans [takeovers]*workloads.Plan, err error) {
	const mostObjects = 20
	shared, err := s.rig.PlanOf(0)
	if err != nil {
		return nil, plans, err
	}
	perSet, batch := mostObjects, []cases.Case(nil)
	if s.lags {
		perSet = 1
	} else if s.generator != nil {
		// The search has tried first what is nearest to the change.
		sound := lists.Filter(s.sound, func(c cases.Case) bool { return len(c.Edits) > 0 })
		batch = lists.First(sound, min(mostObjects, s.room())/2)
	}
	objects, needs := cases.FormOf(shared).Population(perSet)
	samples := lists.Map(lists.GroupBy(batch, func(c cases.Case) *cases.Sample { return c.Sample }), func(same []cases.Case) *cases.Sample { return same[0].Sample })
	planner, err := cases.NewPlanner(shared, samples, s.scratch, objects, needs)
	if err == nil && s.lags {
		planner.Pace = lists.Max(shared.Phases, func(p workloads.Phase) time.Duration { return p.Timeout }) / 4
	} else if err == nil && s.planner != nil {
		planner.Pace = s.planner.Pace
	}
	for i, starts := range [takeovers][]fault.Kind{{fault.RestartSubject}, {fault.RestartSubject}, {fault.UpgradeSubject}, {fault.UpgradeSubject, fault.RollbackSubject}} {
		if err == nil {
			plans[i], err = planner.Takeover(batch, starts...)
		}
	}
	chosen = map[string]cases.Case{}
	for i, c := range batch {
		chosen[cases.Name(c, i)] = c
	}
	return chosen, plans, err
}

func (s *search) runTakeovers(ctx context.Context, plans [takeovers]*workloads.Plan) (trials [takeovers]*observation, err error) {
	group, ctx := errgroup.WithContext(ctx)
	for i, plan := range plans {
		group.Go(func() (err error) {
			trials[i], err = s.lab.run(ctx, min(i, 1), plan)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return trials, err
	}
	return trials, s.count(trials[:])
}

// judgeTakeovers returns what each trial shows and the controls do not, in groups of one name.
func judgeTakeovers(trials [takeovers]*observation) (shown [takeovers][][]learn.Sign) {
	base, head, upgraded := trials[baseRestart], trials[headRestart], trials[upgrade]
	// The head restarts with its own objects, so how their children differ from the base's is for the cases to judge.
	shown[headRestart] = head.takeoverAgainst(base).byName(func(sign learn.Sign) bool {
		return sign.Step == result.StepTakeover && (sign.Effect != "" || sign.Kind == result.Destroyed || sign.Kind == result.CaseAborted) || isFailure(sign.CaseFinding)
	})
	found := upgraded.takeoverAgainst(base, head)
	found.addByLabel(upgraded.states.LeftBehind(upgraded.takeoverIndex, head.states)...)
	shown[upgrade] = found.byName(func(sign learn.Sign) bool { return !hasName(shown[headRestart], sign.Name) })
	// A rollback's trial has the upgrade in it too.
	shown[rollback] = trials[rollback].takeoverAgainst(base).byName(func(sign learn.Sign) bool {
		return !hasName(slices.Concat(shown[:]...), sign.Name) && sign.Kind != "" || sign.Effect != "" && len(shown[upgrade]) == 0
	})
	return shown
}

func (s signs) byName(keep func(learn.Sign) bool) [][]learn.Sign {
	var all []learn.Sign
	for _, object := range slices.Sorted(maps.Keys(s)) {
		all = append(all, lists.Filter(s[object], keep)...)
	}
	return lists.GroupBy(all, func(sign learn.Sign) string { return sign.Name })
}

func hasName(groups [][]learn.Sign, name string) bool {
	return slices.ContainsFunc(groups, func(same []learn.Sign) bool { return same[0].Name == name })
}

// takeoverAgainst holds a trial to the base that has only restarted. Any further control must agree on what is wrong.
func (o *observation) takeoverAgainst(controls ...*observation) signs {
	found := signs{}
	if o.failure != "" && !slices.ContainsFunc(controls, func(c *observation) bool { return c.failure != "" }) {
		found.add(learn.Sign{CaseFinding: result.CaseFinding{Kind: result.CaseAborted, Name: "does not complete", Step: result.StepTakeover, Value: o.failure}})
	}
	faults := o.faultsAgainst(controls)
	for _, name := range o.existing { // which is all that a log gives
		found.add(lists.Filter(faults[name], func(f learn.Sign) bool { return f.Kind != "" })...)
	}
	states := lists.Map(controls, func(c *observation) *learn.Trial { return c.states })
	effects, _ := o.states.Against(states[:1])
	differences, _ := o.states.Against(states)
	found.addByLabel(lists.Filter(slices.Concat(
		lists.Filter(effects, func(sign learn.Sign) bool { return sign.Effect != "" || sign.Kind == result.Destroyed }),
		// A fault of the same object explains these.
		lists.Filter(differences, func(sign learn.Sign) bool {
			return sign.Kind != "" && sign.Kind != result.Destroyed && len(found[sign.Object]) == 0
		}),
	), func(sign learn.Sign) bool { return o.existing[sign.Label] != "" && sign.Step != result.StepCreate })...)
	known := controls[0].states.Refusals()
	found.addByLabel(lists.Filter(o.states.Refusals(), func(sign learn.Sign) bool {
		return o.existing[sign.Label] != "" && controls[0].whole && !slices.ContainsFunc(known, func(other learn.Sign) bool { return other.Label == sign.Label })
	})...)
	return found
}

// addByLabel keeps apart the workload's objects that share a name.
func (s signs) addByLabel(found ...learn.Sign) {
	for _, sign := range found {
		sign.Object = sign.Label
		s.add(sign)
	}
}

// addTakeover adds a finding for each group, and saves the workload that repeats them.
func (s *search) addTakeover(stage result.Stage, groups [][]learn.Sign, chosen map[string]cases.Case, plan *workloads.Plan) error {
	if len(groups) == 0 {
		return nil
	}
	name, restarted, examples := path.Join(result.CasesDir, string(stage), "workload.yaml"), map[string]bool{}, []learn.Sign(nil)
	for _, same := range groups {
		// One of the workload's own objects needs no input.
		sign := slices.MinFunc(same, func(a, b learn.Sign) int { return len(chosen[a.Object].Edits) - len(chosen[b.Object].Edits) })
		f := sign.CaseFinding
		f.Stage, f.Objects, f.Example, f.Input, f.Workload = stage, len(same), sign.Object, chosen[sign.Object].Input(), name
		if stage != result.StageRestart { // That goes by the name that a workload's own restart gives it.
			f.Name = string(stage) + " " + f.Name
		}
		s.found.Findings, examples = append(s.found.Findings, f), append(examples, sign)
		if u := s.found.Upgrade; stage == result.StageUpgrade && f.Effect == result.EffectRestarted {
			for _, sign := range same {
				restarted[sign.Object] = true
			}
			u.Restarted, u.Fields = len(restarted), append(u.Fields, strings.TrimPrefix(sign.Name, f.Effect+" "))
		}
	}
	return s.saveWorkload(name, plan, examples, string(stage), "Does the "+string(stage)+" still do harm?")
}
