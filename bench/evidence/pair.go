package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// pair is any two sides of a run, judged as if they had been run alone with before as the reference.
type pair struct{ before, after *side }

func (p pair) compare() *judge.Comparison {
	return p.before.run.judged.Compare(p.before.index, p.after.index)
}

func (p pair) medians(metric, phase string) ([]float64, error) {
	before, beforeErr := p.before.median(metric, phase)
	after, afterErr := p.after.median(metric, phase)
	return []float64{before, after}, cmp.Or(beforeErr, afterErr)
}

func (p pair) change(metric, phase string) (float64, error) {
	medians, err := p.medians(metric, phase)
	return medians[1] - medians[0], err
}

func (p pair) show(metric, phase string) (string, error) {
	before, beforeErr := p.before.show(metric, phase)
	after, afterErr := p.after.show(metric, phase)
	return before + " → " + after, cmp.Or(beforeErr, afterErr)
}

func (p pair) showChange(metric, phase string) (string, error) {
	value, err := p.judged(metric, phase)
	if err != nil {
		return "", err
	}
	change, _ := p.change(metric, phase)
	unit, _ := unitOf(metric, phase)
	return fmt.Sprintf("%s (%s)", quantity.Prose.Signed(change, unit), value.Verdict), nil
}

// judged corrects a headline row over the headline set, as a summary does.
func (p pair) judged(metric, phase string) (result.Value, error) {
	if strings.Contains(metric, "*") {
		return result.Value{}, fmt.Errorf("a verdict or an interval is of one metric, and %s is a pattern", metric)
	}
	if _, err := p.medians(metric, phase); err != nil {
		return result.Value{}, err
	}
	row, set, comparison := result.Row{Metric: metric, Phase: phase}, p.before.run.headlines, p.compare()
	if i := slices.Index(set, row); i >= 0 {
		return comparison.Corrected(set)[i], nil
	}
	return comparison.Uncorrected(row), nil
}

// checkEnoughTrials fails for a run too small to reach significance, which would otherwise look like one that found no change.
func (p pair) checkEnoughTrials() error {
	if need := judge.DesignOf(p.before.run.folder.Run).MinTrials(len(p.before.run.headlines)); min(len(p.before.trials), len(p.after.trials)) < need {
		return gapError{Kind: result.GapTooFewTrials, Run: p.before.run.name, Needed: need}
	}
	return nil
}

func (p pair) verdict(metric, phase string) (string, error) {
	value, err := p.judged(metric, phase)
	return string(value.Verdict), cmp.Or(err, p.checkEnoughTrials())
}

// interval bounds the change, as shares of the median before.
func (p pair) interval(metric, phase string) ([]float64, error) {
	value, err := p.judged(metric, phase)
	if err != nil {
		return nil, err
	}
	before, _ := p.before.median(metric, phase)
	switch bounds := value.Change.Interval; {
	case bounds == nil:
		return nil, gapError{Kind: result.GapNoInterval, Run: p.before.run.name}
	case before == 0:
		return nil, gapError{Kind: result.GapZeroReference, Run: p.before.run.name, Side: p.before.name, Metric: metric}
	default:
		return []float64{bounds.Low / before, bounds.High / before}, nil
	}
}

// headlines lists the headline rows that have a verdict.
func (p pair) headlines(verdict string) ([]string, error) {
	valid := []string{string(result.Better), string(result.Worse), string(result.Same), string(result.Unsure)}
	if !slices.Contains(valid, verdict) {
		return nil, yamlfile.Unknown("verdict", verdict, valid)
	}
	if err := cmp.Or(p.before.checkReady(result.AllPhases), p.after.checkReady(result.AllPhases), p.checkEnoughTrials()); err != nil {
		return nil, err
	}
	rows, set := []string{}, p.before.run.headlines
	for i, value := range p.compare().Corrected(set) {
		switch {
		case string(value.Verdict) != verdict:
		case set[i].Phase == result.AllPhases:
			rows = append(rows, fmt.Sprintf("`%s`", set[i].Metric))
		default:
			rows = append(rows, fmt.Sprintf("`%s` at `%s`", set[i].Metric, set[i].Phase))
		}
	}
	return rows, nil
}

// regressions lists the sorts of violation that set after apart from before, beyond chance.
func (p pair) regressions() ([]string, error) {
	found := []string{}
	for _, phase := range p.before.run.folder.Run.Workload.Phases {
		before, beforeErr := p.before.violationRates(phase)
		after, afterErr := p.after.violationRates(phase)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return nil, err
		}
		for _, sort := range slices.Sorted(maps.Keys(after)) {
			if after[sort].Exceeds(stats.Rate{Shown: before[sort].Shown, Of: len(p.before.trials)}) {
				found = append(found, fmt.Sprintf("%s at `%s`", sort, phase))
			}
		}
	}
	return found, nil
}

// changes lists how after behaves differently from a phase on. That is known only against the run's reference.
func (p pair) changes(phase string) ([]string, error) {
	if p.before.index != 0 {
		return nil, fmt.Errorf("changes are known only against the first side of the run %s", p.before.run.name)
	}
	own := lists.Filter(p.before.run.judged.Summary.Behaviour, func(c result.BehaviourChange) bool {
		return c.Side == p.after.name && c.Phase == phase && c.Verb == ""
	})
	return lists.Map(own, func(c result.BehaviourChange) string {
		return fmt.Sprintf("`%s` (%d of %d)", c.Name, c.Objects, c.Of)
	}), cmp.Or(p.before.checkReady(phase), p.after.checkReady(phase))
}
