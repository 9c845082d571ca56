package bisect

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

// ErrNoSuchTarget is wrapped by the error for a name that is neither a metric nor anything that sets the ends apart.
var ErrNoSuchTarget = errors.New("cannot be followed")

// Differences lists what may set the second side of a summary apart from the first, the worst first.
func Differences(s *result.Summary) []result.Target {
	var wrong, waste []result.Target
	for _, c := range s.Crashes {
		if c.New && c.ReferenceTrials == 0 {
			wrong = append(wrong, result.Target{Kind: result.TargetCrash, Name: "panic"})
		}
	}
	for _, v := range s.NewViolations {
		target := result.Target{Kind: result.TargetViolation, Name: violationName(v.Kind, v.Learned)}
		if good, _ := samples(s, target); shows(good) {
			target.Unit = "objects"
		}
		wrong = append(wrong, target)
	}
	for _, leak := range s.Leaks {
		// What did not return is a level at the end, also where the good commit leaks less.
		if m, ok := s.Metric(leak.Metric, s.Phases[len(s.Phases)-1]); ok && leak.New {
			wrong = append(wrong, metricTarget(m))
		}
	}
	for _, f := range s.Findings {
		switch target := (result.Target{Kind: result.TargetFinding, Name: findingName(f)}); {
		case !f.New, f.ReferenceTrials > 0, slices.ContainsFunc(s.Leaks, func(l result.Leak) bool { return l.Metric == f.About }):
		case f.Advisory:
			waste = append(waste, target)
		default:
			wrong = append(wrong, target)
		}
	}
	for _, c := range s.Behaviour {
		if !c.Accepted {
			wrong = append(wrong, result.Target{Kind: result.TargetBehaviour, Name: c.Name})
		}
	}
	all := slices.Concat(wrong, headlines(s, 1), waste, headlines(s, -1))
	return slices.DeleteFunc(all, func(target result.Target) bool { return ruleFor(s, target) == nil })
}

// headlines lists those that changed in one direction. It puts timings last, since they take the most trials to follow,
// and otherwise the largest change first.
func headlines(s *result.Summary, sign float64) []result.Target {
	rows := slices.DeleteFunc(slices.Clone(s.Metrics), func(m result.Metric) bool {
		v := m.Values[1]
		return !m.Headline || !wording.Significant(v) && !wording.Unproven(m, 1) || sign*v.Change.Estimate < 0
	})
	rank := func(m result.Metric) float64 {
		size := wording.Size(m.Values[1].Change)
		if m.Unit == result.Seconds {
			return size - 1
		}
		return size
	}
	slices.SortStableFunc(rows, func(a, b result.Metric) int { return cmp.Compare(rank(b), rank(a)) })
	return lists.Map(rows, metricTarget)
}

func metricTarget(m result.Metric) result.Target {
	return result.Target{Kind: result.TargetMetric, Name: m.Name, Phase: m.Phase, Unit: m.Unit}
}

func violationName(kind, learned string) string { return strings.TrimSpace(kind + " " + learned) }

func findingName(f result.SideFinding) string {
	if f.Request != nil {
		return string(f.Kind) + " " + wording.Request(*f.Request)
	}
	return strings.TrimSpace(string(f.Kind) + " " + f.About)
}

// choose returns what is named, or else the worst difference of the ends, or nil if they have none.
func choose(ends *result.Summary, name string) (*result.Target, error) {
	found := Differences(ends)
	var names []string
	for _, target := range found {
		if name == "" || target.Name == name && target.Kind != result.TargetMetric {
			return &target, nil
		}
		names = lists.AppendNew(names, fmt.Sprintf("%q", target.Name))
	}
	if name == "" {
		return nil, nil
	}
	metric, phase, _ := strings.Cut(name, "@")
	rows := slices.DeleteFunc(slices.Clone(ends.Metrics), func(m result.Metric) bool {
		return m.Name != metric || phase != "" && m.Phase != phase || m.Values[1].Change == nil
	})
	if len(rows) == 0 {
		return nil, fmt.Errorf("%q %w: it is no metric that both ends measured. They differ in: %s", name, ErrNoSuchTarget, cmp.Or(wording.List(names), "nothing"))
	}
	// Of a metric's phases, the one in which it differs most is the easiest to follow. For a counter that is mostly all.
	return new(metricTarget(slices.MaxFunc(rows, func(a, b result.Metric) int {
		return cmp.Or(cmp.Compare(math.Abs(a.Values[1].Change.Estimate), math.Abs(b.Values[1].Change.Estimate)), cmp.Compare(b.Phase, a.Phase))
	}))), nil
}

// samples returns a target's value in each trial of a summary's two sides. Those of a violation count its objects, and
// those of any other fault are 1 or 0.
func samples(s *result.Summary, target result.Target) (first, second []float64) {
	if target.Kind == result.TargetMetric {
		if m, ok := s.Metric(target.Name, target.Phase); ok {
			return m.Values[0].Samples, m.Values[1].Samples
		}
		// A controller or a request that neither side has is 0.
		return make([]float64, s.Trials[0]), make([]float64, s.Trials[1])
	}
	first, second = make([]float64, s.Trials[0]), make([]float64, s.Trials[1])
	if target.Kind == result.TargetViolation {
		for _, v := range s.Violations {
			counts := first
			if v.Side == s.Sides[1] {
				counts = second
			}
			if violationName(v.Kind, v.Learned) == target.Name && v.Trial >= 1 && v.Trial <= len(counts) {
				counts[v.Trial-1]++
			}
		}
		return first, second
	}
	for i := range min(showings(s, target), len(second)) {
		second[i] = 1
	}
	return first, second
}

// showings counts the trials in which the second side shows a target that the first does not.
func showings(s *result.Summary, target result.Target) int {
	most := 0
	count := func(kind result.TargetKind, name string, trials int) {
		if kind == target.Kind && name == target.Name {
			most = max(most, trials)
		}
	}
	for _, c := range s.Crashes {
		if c.Side == s.Sides[1] && c.ReferenceTrials == 0 {
			count(result.TargetCrash, "panic", c.Trials)
		}
	}
	for _, f := range s.Findings {
		if f.Side == s.Sides[1] && f.ReferenceTrials == 0 {
			count(result.TargetFinding, findingName(f), f.Trials)
		}
	}
	for _, c := range s.Behaviour {
		count(result.TargetBehaviour, c.Name, s.Trials[1])
	}
	return most
}

// ruleFor returns nil if the ends do not differ in the target.
func ruleFor(ends *result.Summary, target result.Target) rule {
	good, bad := samples(ends, target)
	var r rule = presenceRule{}
	if m, ok := ends.Metric(target.Name, target.Phase); ok && target.Kind == result.TargetMetric {
		r = newAmountRule(good, bad, max(m.MinAmount, m.MinSize**m.Values[0].Median))
		if wording.Significant(m.Values[1]) {
			return r
		}
	} else if shows(good) {
		r = newAmountRule(good, bad, 1)
	}
	if !r.rose(good, bad) {
		return nil
	}
	return r
}
