// Package analysis concludes a summary from the raw captures of a result folder.
//
// [Summarize] measures every valid trial, judges each side against the first, names the cause of each difference,
// looks for leaks, and lists the caveats. Each conclusion is a typed value, and
// also comes as a sentence.
//
// [Import] makes a result folder of profiles that were captured elsewhere, which then takes the same path.
// docs/method.md gives the rules.
package analysis

import (
	"errors"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/caches"
	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

// analyzer holds a run's measured trials, and the summary as it is built.
type analyzer struct {
	folder *result.Folder
	design judge.Design
	// sides starts with the reference.
	sides     []*side
	headlines []judge.Pair
	// fineHeap is set when memory and CPU time are attributed from attribution trials.
	fineHeap bool
	// lacksHistory is set when nothing could be learned, because a trial has no history.
	lacksHistory bool
	// withoutCauses is set when only the verdicts are wanted.
	withoutCauses bool
	summary       *result.Summary
}

type side struct {
	result.Side
	// records are its valid trials, with their learned violations. trials and any histories are in the same order.
	records   []result.Trial
	trials    []*measure.Trial
	histories []*learn.Trial
	// caches is filled with histories, or else when it is first needed.
	caches []*caches.Tracker
	// learned holds the names of the learned violations.
	learned   map[string]bool
	behaviour []result.BehaviourChange
	// examined and found have an entry for each trial. found goes on with those that were ended for a hot loop.
	examined []detect.Trial
	found    [][]detect.Found
	// findings and crashes are what it shows by itself, and begun counts its trials, invalid ones included.
	findings []result.SideFinding
	crashes  []result.Crash
	begun    int
	// heap and cpu hold the parts that sampled profiles give.
	heap, cpu []*measure.Trial
	senders   measure.Senders
	// limits are those of the cluster that the side met.
	limits []result.Caveat
	// mayLeak is set if it seems to leak more than the reference, and that could be chance.
	mayLeak bool
	// comparison is nil for the reference.
	comparison *judge.Comparison
}

// Summarize derives every figure and verdict of a run from its captures. The same folder gives the same summary.
func Summarize(f *result.Folder) (*result.Summary, error) {
	a, err := newAnalyzer(f)
	if err != nil {
		return nil, err
	}
	if err := a.readSampledProfiles(); err != nil {
		return nil, err
	}
	a.judge()
	if err := a.addBaseWorkload(); err != nil {
		return nil, err
	}
	a.addGatedPhases()
	a.sizeSecrets()
	a.addTopologies()
	a.summary.Flames = a.flames()
	a.summary.Assessment = a.assess()
	return wording.Summary(f.Run, a.summary), nil
}

// judge starts the summary, with every verdict and the gate's outcome.
func (a *analyzer) judge() {
	a.summary = &result.Summary{
		Format:     result.Format,
		Phases:     append([]string{}, a.folder.Run.Workload.Phases...),
		Metrics:    []result.Metric{},
		Violations: []result.Violation{},
	}
	for _, side := range a.sides {
		a.summary.Sides = append(a.summary.Sides, side.Name)
		a.summary.Trials = append(a.summary.Trials, len(side.trials))
		a.summary.Crashes = append(a.summary.Crashes, side.crashesAgainst(a.sides[0])...)
		a.listViolations(side)
	}
	a.summary.Behaviour, a.summary.Findings, a.summary.Failures = a.behaviour(), a.findings(), a.failures()
	a.markMended()
	a.judgeRows()
	a.summary.Leaks = a.leaks()
	a.summary.Findings = append(a.summary.Findings, a.laterFindings()...)
	a.summary.Breakdowns = a.breakdowns()
	a.summary.Caveats = a.caveats()
	a.summary.Gate = a.gate()
	a.summary.Caveats = append(a.summary.Caveats, a.runCaveats()...) // One of them goes by the gate's rows.
}

func newAnalyzer(f *result.Folder) (*analyzer, error) {
	if len(f.Run.Sides) == 0 {
		return nil, errors.New("the run names no side")
	}
	a := &analyzer{folder: f, design: judge.DesignOf(f.Run)}
	for _, record := range f.Run.Sides {
		a.sides = append(a.sides, &side{Side: record, records: f.Valid(record.Name), learned: map[string]bool{}})
	}
	if err := a.learn(); err != nil {
		return nil, err
	}
	for i, side := range a.sides {
		var err error
		if side.trials, err = measure.Trials(f, side.records); err != nil {
			return nil, err
		}
		side.limits = a.clusterLimits(side)
		if err := a.detect(side); err != nil {
			return nil, err
		}
		side.findings = a.findingsOf(side)
		a.readCrashes(side)
		if i > 0 {
			side.comparison = a.compare(a.sides[0], side)
		}
	}
	a.headlines = judge.Headlines(a.trials())
	return a, nil
}

func (a *analyzer) trials() []*measure.Trial {
	var all []*measure.Trial
	for _, side := range a.sides {
		all = append(all, side.trials...)
	}
	return all
}

func (a *analyzer) listViolations(side *side) {
	for _, t := range side.trials {
		for _, p := range t.Record.Phases {
			for _, v := range p.Violations {
				v.Side, v.Trial, v.Phase = side.Name, t.Record.Round, p.Name
				a.summary.Violations = append(a.summary.Violations, v)
			}
		}
	}
	if side.comparison != nil {
		for _, v := range side.comparison.NewViolations {
			v.Side = side.Name
			a.summary.NewViolations = append(a.summary.NewViolations, v)
		}
		for _, v := range side.comparison.Mended {
			v.Side = side.Name
			a.summary.MendedViolations = append(a.summary.MendedViolations, v)
		}
	}
}

// rows lists the summary's rows, phase by phase. A run has its standard rows even where nothing measured them.
func (a *analyzer) rows() []judge.Pair {
	trials := a.trials()
	names := measure.Names(trials)
	var rows []judge.Pair
	for _, phase := range slices.Concat(a.summary.Phases, []string{result.AllPhases}) {
		for _, name := range names {
			if phase == result.AllPhases && measure.FamilyOf(name).Kind == measure.Level {
				continue
			}
			if measure.Standard(name) && !a.folder.Run.Imported || len(measure.Samples(trials, name, phase)) > 0 {
				rows = append(rows, judge.Pair{Metric: name, Phase: phase})
			}
		}
	}
	return rows
}

func (a *analyzer) judgeRows() {
	corrected := map[*side][]result.Value{}
	for before, side := range a.sides[1:] {
		corrected[side] = side.comparison.Corrected(a.headlines)
		if len(a.sides) > 2 {
			for i, v := range a.compare(a.sides[before], side).Corrected(a.headlines) {
				corrected[side][i].Step = &result.Step{Verdict: v.Verdict, ReasonCode: v.ReasonCode, Change: v.Change}
			}
		}
	}
	for _, pair := range a.rows() {
		family, headline := measure.FamilyOf(pair.Metric), slices.Index(a.headlines, pair)
		m := result.Metric{
			Name: pair.Metric, Phase: pair.Phase, Unit: family.Unit, Headline: headline >= 0,
			MinSize: family.MinSize.Relative, MinAmount: family.MinSize.Absolute,
			Tolerance: family.Tolerance.Relative, ToleranceAmount: family.Tolerance.Absolute,
		}
		for _, side := range a.sides {
			var v result.Value
			switch {
			case side.comparison == nil:
				v = judge.Describe(side.trials, pair)
			case m.Headline:
				v = corrected[side][headline]
			default:
				v = side.comparison.Uncorrected(pair)
			}
			v.Side, v.BehaviourChanged = side.Name, v.Verdict == result.Better && slices.ContainsFunc(side.behaviour, doesLess)
			if family.Kind == measure.Counter && v.Median != nil {
				v.IdleRate = idleRate(side.trials, pair.Metric)
			}
			if pair.Metric == measure.LiveHeap && v.Change != nil {
				if margin := math.Hypot(heapError(a.sides[0]), heapError(side)); math.Abs(v.Change.Estimate) <= margin {
					v.Change.WithinError = margin
				}
			}
			if a.needsCause(side, v) && v.ReasonCode != result.ScrapeCost {
				v.Cause, v.Phases = a.explain(side, pair, v.Change.Estimate)
			}
			m.Values = append(m.Values, v)
		}
		a.summary.Metrics = append(a.summary.Metrics, m)
	}
}

// idleRate is a counter's growth per second in the first phase that has no operation.
func idleRate(trials []*measure.Trial, name string) *float64 {
	var rates []float64
	for _, t := range trials {
		for _, p := range t.Record.Phases {
			if operations, ok := t.Value(measure.Operations, p.Name); !ok || operations > 0 {
				continue
			}
			if value, ok := t.Value(name, p.Name); ok && !p.Down && p.End > p.Start {
				rates = append(rates, value/(p.End-p.Start))
			}
			break
		}
	}
	if len(rates) == 0 {
		return nil
	}
	return new(stats.Median(rates))
}
