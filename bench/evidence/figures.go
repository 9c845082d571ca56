package evidence

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// run holds the figures of one comparison, judged as for its summary.
type run struct {
	name string
	// folder is nil if the run has not begun.
	folder *result.Folder
	judged analysis.Judgement
	sides  []*side
	// metrics are those that any of its sides has.
	metrics   []string
	headlines []result.Row
}

type side struct {
	run    *run
	index  int
	name   string
	trials []*measure.Trial
}

func newRun(record result.EvidenceRun) (*run, error) {
	r := &run{name: record.Name, folder: record.Folder}
	if r.folder == nil {
		return r, nil
	}
	var err error
	if r.judged, err = analysis.Judge(r.folder); err != nil {
		return nil, err
	}
	var all []*measure.Trial
	for i, s := range r.folder.Run.Sides {
		r.sides, all = append(r.sides, &side{r, i, s.Name, r.judged.Trials(i)}), append(all, r.judged.Trials(i)...)
	}
	r.metrics, r.headlines = measure.Names(all), judge.Headlines(all)
	return r, nil
}

func (r *run) checkBegun() error {
	if r.folder == nil {
		return gapError{Kind: result.GapNotBegun, Run: r.name}
	}
	return nil
}

func (r *run) side(name string) (*side, error) {
	if err := r.checkBegun(); err != nil {
		return nil, err
	}
	if s, found := lists.Find(r.sides, func(s *side) bool { return s.name == name }); found {
		return s, nil
	}
	return nil, fmt.Errorf("in the run %s: %w", r.name, yamlfile.Unknown("side", name, lists.Map(r.sides, func(s *side) string { return s.name })))
}

func (r *run) pair(before, after string) (p pair, err error) {
	if p.before, err = r.side(before); err == nil {
		p.after, err = r.side(after)
	}
	return p, err
}

// steps pairs each side with the one before it.
func (r *run) steps() ([]pair, error) {
	var steps []pair
	for i := 1; i < len(r.sides); i++ {
		steps = append(steps, pair{r.sides[i-1], r.sides[i]})
	}
	return steps, r.checkBegun()
}

// checkReady checks a phase's name, and that the side has every trial that was planned: a verdict must not depend on
// where a run was interrupted.
func (s *side) checkReady(phase string) error {
	record := s.run.folder.Run
	if phases := append(slices.Clone(record.Workload.Phases), result.AllPhases); !slices.Contains(phases, phase) {
		return fmt.Errorf("in the run %s: %w", s.run.name, yamlfile.Unknown("phase", phase, phases))
	}
	if len(s.trials) < max(1, record.Trials) {
		return gapError{Kind: result.GapIncomplete, Run: s.run.name}
	}
	return nil
}

// median adds up, in each trial, the metrics that match. One that no side of the run has is unknown, and never 0.
func (s *side) median(metric, phase string) (float64, error) {
	if _, err := unitOf(metric, phase); err != nil {
		return 0, err
	}
	if err := s.checkReady(phase); err != nil {
		return 0, err
	}
	var sums []float64
	for _, name := range s.run.metrics {
		if !result.Matches(metric, name) {
			continue
		}
		samples := measure.Samples(s.trials, name, phase)
		if len(samples) < len(measure.Able(s.trials, name)) {
			sums = nil
			break
		}
		for i := range sums {
			samples[i] += sums[i]
		}
		sums = samples
	}
	if sums == nil {
		return 0, gapError{Kind: result.GapNotMeasured, Run: s.run.name, Side: s.name, Metric: metric, Phase: phase}
	}
	return stats.Median(sums), nil
}

func (s *side) show(metric, phase string) (string, error) {
	median, err := s.median(metric, phase)
	unit, _ := unitOf(metric, phase)
	return quantity.Prose.Format(median, unit), err
}

// unitOf also finds a metric that no run could have at that phase.
func unitOf(metric, phase string) (result.Unit, error) {
	candidates := judge.Candidates(metric)
	if len(candidates) == 0 {
		return "", yamlfile.Unknown("metric", metric, measure.Examples())
	}
	family := measure.FamilyOf(candidates[0])
	if phase == result.AllPhases && family.Kind == measure.Level {
		return "", fmt.Errorf("%s is read at a checkpoint, so it has no phase all: name a phase", metric)
	}
	return family.Unit, nil
}

func (s *side) violations(phase string) ([]string, error) {
	rates, err := s.violationRates(phase)
	return slices.Sorted(maps.Keys(rates)), err
}

// violationRates counts the trials that had each sort of violation at a phase. A sort is as in "missing Deployment".
func (s *side) violationRates(phase string) (map[string]stats.Rate, error) {
	if !s.run.folder.Run.Checked() {
		return nil, fmt.Errorf("the workload of the run %s has no rule, so it finds no violation", s.run.name)
	}
	rates, lastRound := map[string]stats.Rate{}, map[string]int{}
	for _, v := range s.run.judged.Summary.Violations {
		if sort := v.Kind + " " + v.Resource; v.Side == s.name && (v.Phase == phase || phase == result.AllPhases) && lastRound[sort] != v.Trial {
			rates[sort], lastRound[sort] = stats.Rate{Shown: rates[sort].Shown + 1, Of: len(s.trials)}, v.Trial
		}
	}
	return rates, s.checkReady(phase)
}
