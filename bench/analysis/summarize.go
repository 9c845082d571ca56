// Package analysis concludes a summary from the raw captures of a result folder.
//
// [Summarize] measures every valid trial, judges each side against the first, names the cause of each difference,
// looks for leaks, and lists the caveats. Each conclusion is a typed value, and
// also comes as a sentence.
//
// [Import] makes a result folder of profiles that were captured elsewhere, which then takes the same path.
// docs/statistics.md gives the rules.
package analysis

import (
	"errors"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

// analyzer holds a run's measured trials, and the summary as it is built.
type analyzer struct {
	folder   *result.Folder
	design   judge.Design
	readings readings
	// sides starts with the reference.
	sides     []*side
	reference *side
	headlines []result.Row
	// gated are the rows under a budget, and budgets has each one's.
	gated   []result.Row
	budgets []float64
	// fineHeap is set when memory and CPU time are attributed from attribution trials.
	fineHeap bool
	// lacksHistory is set when nothing could be learned, because a trial has no history.
	lacksHistory bool
	// withCauses is set when more than the verdicts is wanted.
	withCauses bool
	// exploration is nil if the folder has none.
	exploration *result.Exploration
	summary     *result.Summary
}

type side struct {
	result.Side
	// attempts are all its trials, invalid ones and those for attribution included.
	attempts []result.Trial
	// records are its valid trials, with their learned violations. trials, examined and any histories are in the same order.
	records   []result.Trial
	trials    []*measure.Trial
	examined  []detect.Trial
	histories []*learn.Trial
	// learned holds the names of the learned violations.
	learned   map[string]bool
	behaviour []result.BehaviourChange
	// found has an entry for each valid trial, and then for each of the runaways, which were ended for a hot loop.
	found    [][]detect.Found
	runaways []result.Trial
	// findings and crashes are what it shows by itself. begun counts the trials that could show a crash.
	findings []result.SideFinding
	crashes  []result.Crash
	begun    int
	// sampled holds the parts that heap and CPU profiles give.
	sampled []*measure.Trial
	senders measure.Senders
	// mayLeak is set if it seems to leak more than the reference, and that could be chance.
	mayLeak bool
	// failsGate is set even if the gate then excuses it.
	failsGate bool
	// comparison is nil for the reference.
	comparison *judge.Comparison
}

// median returns a side's figure for a row, and whether it has one.
func (s *side) median(metric, phase string) (float64, bool) {
	samples := measure.Samples(s.trials, metric, phase)
	return stats.Median(samples), len(samples) > 0
}

// objects is the most of the plan's that exist at the end of any phase.
func (s *side) objects() (most int) {
	for phase := 0; len(s.records) > 0 && phase < len(s.records[0].Phases); phase++ {
		most = max(most, len(measure.Existing(s.records[0], phase)))
	}
	return most
}

// shift returns how far a side's figure is above another's, and whether both have one.
func (s *side) shift(from *side, metric, phase string) (float64, bool) {
	before, hasBefore := from.median(metric, phase)
	after, hasAfter := s.median(metric, phase)
	if !hasBefore || !hasAfter {
		return 0, false
	}
	return after - before, true
}

// Summarize derives every figure and verdict of a run from its captures. The same folder gives the same summary.
func Summarize(f *result.Folder) (*result.Summary, error) {
	a, err := newAnalyzer(f, readings{})
	if err != nil {
		return nil, err
	}
	if err := a.prepareCauses(); err != nil {
		return nil, err
	}
	if result.ExplorationManifest.In(f.Dir) {
		if a.exploration, err = result.ExplorationManifest.Read(f.Dir); err != nil {
			return nil, err
		}
	}
	a.judge()
	if err := a.addBaseWorkload(); err != nil {
		return nil, err
	}
	a.addGatedPhases()
	a.sizeSecrets()
	a.addTopologies()
	a.summary.Flames, a.summary.Front = a.flames(), frontOf(a.summary)
	return wording.Summary(f.Run, a.summary), nil
}

// newAnalyzer measures each side's trials, and finds what it shows by itself.
func newAnalyzer(f *result.Folder, known readings) (a *analyzer, err error) {
	if len(f.Run.Sides) == 0 {
		return nil, errors.New("the run names no side")
	}
	a = &analyzer{folder: f, design: judge.DesignOf(f.Run), readings: known}
	var counted []result.Trial
	for _, record := range f.Run.Sides {
		attempts := lists.Filter(f.Trials, func(t result.Trial) bool { return t.Side == record.Name })
		runaways := lists.Filter(attempts, func(t result.Trial) bool { return t.Runaway != nil && !t.Attribution })
		own := &side{Side: record, attempts: attempts, records: f.Valid(record.Name), runaways: runaways, learned: map[string]bool{}}
		a.sides, counted = append(a.sides, own), slices.Concat(counted, own.records, runaways)
	}
	a.reference = a.sides[0]
	if err := known.add(f, counted); err != nil {
		return nil, err
	}
	a.learn()
	for _, side := range a.sides {
		if side.trials, err = measure.Trials(f, side.records); err != nil {
			return nil, err
		}
		if err := a.detect(side); err != nil {
			return nil, err
		}
		a.readCrashes(side)
		a.findLostHandler(side)
	}
	a.headlines = judge.Headlines(a.trials())
	return a, nil
}

func (a *analyzer) trials() []*measure.Trial {
	return slices.Concat(lists.Map(a.sides, func(s *side) []*measure.Trial { return s.trials })...)
}

// judge starts the summary, with every verdict and the gate's outcome.
func (a *analyzer) judge() {
	a.summary = &result.Summary{
		Format:     result.Format,
		Phases:     append([]string{}, a.folder.Run.Workload.Phases...),
		Assessment: &result.Assessment{Headlines: append([]result.Row{}, a.headlines...), MinTrials: a.design.MinTrials(len(a.headlines))},
		Objects:    lists.Max(a.sides, (*side).objects),
		Metrics:    []result.Metric{},
		Violations: []result.Violation{},
		Findings:   []result.SideFinding{},
	}
	for _, side := range a.sides {
		a.addSide(side)
	}
	a.summary.Behaviour, a.summary.Failures = a.behaviour(), a.failures()
	a.addExploration()
	a.markFixed()
	a.judgeRows()
	a.addLeaks()
	a.addLaterFindings()
	a.summary.Breakdowns = a.breakdowns()
	a.addCaveats()
	a.addGate()
	a.addRunCaveats() // One of them goes by the gate's rows.
}

// addSide adds a side's faults, marked where they set it apart from the reference.
func (a *analyzer) addSide(side *side) {
	s := a.summary
	s.Sides, s.Trials = append(s.Sides, side.Name), append(s.Trials, len(side.trials))
	s.Crashes = append(s.Crashes, side.crashesAgainst(a.reference)...)
	s.Findings = append(s.Findings, slices.Concat(side.forbiddenAgainst(a.reference), side.findingsAgainst(a.reference))...)
	for _, t := range side.records {
		for _, p := range t.Phases {
			for _, v := range p.Violations {
				v.Side, v.Trial, v.Phase = side.Name, t.Round, p.Name
				s.Violations = append(s.Violations, v)
			}
		}
	}
	own := result.SideAssessment{Side: side.Name, ViolationsPerTrial: judge.ViolationsPerTrial(side.trials)}
	if side != a.reference {
		c := a.compare(a.reference, side)
		side.comparison, own = c, c.SideAssessment
		s.NewViolations, s.MendedViolations = append(s.NewViolations, c.NewViolations...), append(s.MendedViolations, c.Fixed...)
	}
	s.Assessment.Sides = append(s.Assessment.Sides, own)
}

// rows lists the summary's rows, phase by phase. A run has its standard rows even where nothing measured them.
func (a *analyzer) rows() []result.Row {
	trials := a.trials()
	names := measure.Names(trials)
	var rows []result.Row
	for _, phase := range slices.Concat(a.summary.Phases, []string{result.AllPhases}) {
		for _, name := range names {
			if phase == result.AllPhases && measure.FamilyOf(name).Kind == measure.Level {
				continue
			}
			if measure.Standard(name) && !a.folder.Run.Imported || len(measure.Samples(trials, name, phase)) > 0 {
				rows = append(rows, result.Row{Metric: name, Phase: phase})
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
			if a.needsCause(side, v) {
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
	return stats.MedianOrNil(rates)
}
