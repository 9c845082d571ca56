// Package analysis concludes a summary from the raw captures of a result folder.
//
// [Summarize] measures every valid trial, judges each side against the first, names the cause of each difference,
// looks for leaks, and puts the outcome and its caveats into sentences. [Import] makes a result folder of profiles that
// were captured elsewhere, which then takes the same path. docs/method.md gives the rules.
package analysis

import (
	"errors"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// study is a run under analysis.
type study struct {
	folder *result.Folder
	// sides starts with the reference.
	sides     []*side
	headlines []judge.Pair
	// fineHeap is set when memory and CPU time are attributed from attribution trials.
	fineHeap bool
	summary  *result.Summary
}

type side struct {
	result.Side
	trials []*measure.Trial
	// heap and cpu hold the parts that sampled profiles give.
	heap, cpu []*measure.Trial
	// comparison is nil for the reference.
	comparison *judge.Comparison
}

// Summarize derives every figure and verdict of a run from its captures. The same folder gives the same summary.
func Summarize(f *result.Folder) (*result.Summary, error) {
	s, err := newStudy(f)
	if err != nil {
		return nil, err
	}
	s.summary = &result.Summary{
		Format:     result.Format,
		Phases:     append([]string{}, f.Run.Workload.Phases...),
		Metrics:    []result.Metric{},
		Violations: []result.Violation{},
	}
	for _, side := range s.sides {
		s.summary.Sides = append(s.summary.Sides, side.Name)
		s.summary.Trials = append(s.summary.Trials, len(side.trials))
		s.listViolations(side)
	}
	s.judgeRows()
	s.summary.Gate = s.gate()
	s.summary.Leaks = s.leaks()
	s.summary.Breakdowns = s.breakdowns()
	s.summary.Flames = s.flames()
	s.summary.Warnings = s.warnings()
	s.mapTopologies()
	s.summary.Opening = s.opening()
	return s.summary, nil
}

func newStudy(f *result.Folder) (*study, error) {
	if len(f.Run.Sides) == 0 {
		return nil, errors.New("the run names no side")
	}
	s := &study{folder: f}
	for i, record := range f.Run.Sides {
		trials, err := measure.Trials(f, f.Valid(record.Name))
		if err != nil {
			return nil, err
		}
		s.sides = append(s.sides, &side{Side: record, trials: trials})
		if i > 0 {
			s.sides[i].comparison = judge.Compare(s.sides[0].trials, trials)
		}
	}
	s.headlines = judge.Headlines(s.trials())
	return s, s.readSampledProfiles()
}

func (s *study) trials() []*measure.Trial {
	var all []*measure.Trial
	for _, side := range s.sides {
		all = append(all, side.trials...)
	}
	return all
}

func (s *study) listViolations(side *side) {
	for _, t := range side.trials {
		for _, p := range t.Record.Phases {
			for _, v := range p.Violations {
				v.Side, v.Trial, v.Phase = side.Name, t.Record.Round, p.Name
				s.summary.Violations = append(s.summary.Violations, v)
			}
		}
	}
	if side.comparison != nil {
		for _, v := range side.comparison.NewViolations {
			v.Side = side.Name
			s.summary.NewViolations = append(s.summary.NewViolations, v)
		}
	}
}

// rows lists the summary's rows, phase by phase. A run has its standard rows even where nothing measured them.
func (s *study) rows() []judge.Pair {
	trials := s.trials()
	names := measure.Names(trials)
	var rows []judge.Pair
	for _, phase := range slices.Concat(s.summary.Phases, []string{result.AllPhases}) {
		for _, name := range names {
			if phase == result.AllPhases && measure.FamilyOf(name).Kind == measure.Level {
				continue
			}
			if measure.Standard(name) && !s.folder.Run.Imported || len(measure.Samples(trials, name, phase)) > 0 {
				rows = append(rows, judge.Pair{Metric: name, Phase: phase})
			}
		}
	}
	return rows
}

func (s *study) judgeRows() {
	corrected := map[*side][]result.Value{}
	for before, side := range s.sides[1:] {
		corrected[side] = side.comparison.Corrected(s.headlines)
		if len(s.sides) > 2 {
			for i, v := range judge.Compare(s.sides[before].trials, side.trials).Corrected(s.headlines) {
				corrected[side][i].Step = &result.Step{Verdict: v.Verdict, Reason: v.Reason, Change: v.Change}
			}
		}
	}
	for _, pair := range s.rows() {
		family, headline := measure.FamilyOf(pair.Metric), slices.Index(s.headlines, pair)
		m := result.Metric{
			Name: pair.Metric, Phase: pair.Phase, Unit: family.Unit, Headline: headline >= 0,
			MinSize: family.MinSize.Relative, MinAmount: family.MinSize.Absolute,
			Tolerance: family.Tolerance.Relative, ToleranceAmount: family.Tolerance.Absolute,
		}
		for _, side := range s.sides {
			var v result.Value
			switch {
			case side.comparison == nil:
				v = judge.Describe(side.trials, pair)
			case m.Headline:
				v = corrected[side][headline]
			default:
				v = side.comparison.Uncorrected(pair)
			}
			v.Side = side.Name
			if family.Kind == measure.Counter && v.Median != nil {
				v.IdleRate = idleRate(side.trials, pair.Metric)
			}
			if s.worthExplaining(side, v) {
				v.Cause = s.cause(side, pair, v.Change.Estimate)
			}
			m.Values = append(m.Values, v)
		}
		s.summary.Metrics = append(s.summary.Metrics, m)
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
