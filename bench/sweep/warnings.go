package sweep

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

func (s *study) warnings(summaries []*result.Summary) []string {
	warnings := []string{}
	if points := s.where(func(i int) bool { return s.Points[i].State == result.Unfinished }); len(points) > 0 {
		warnings = append(warnings, fmt.Sprintf("The sweep did not finish %s. 'reconbench sweep --resume' with its folder completes it.", s.at(points...)))
	}
	for _, i := range s.where(func(i int) bool { return s.Points[i].State == result.Lagged }) {
		warnings = append(warnings, fmt.Sprintf("The machine could not keep to the plan at %s, so that point has no values: %s.",
			s.at(i), lastStraw(s.folder.Points[i]).Invalid))
	}
	if finished := s.where(func(i int) bool { return s.Points[i].State == result.Finished }); len(finished) > 0 {
		first := s.folder.Points[finished[0]].Run
		if first.Trials == 1 {
			warnings = append(warnings, "With one trial a point, noise cannot be told from a bend, and an interval rests only on the scatter about its line.")
		}
		if slices.ContainsFunc(finished, func(i int) bool { return !slices.Equal(s.folder.Points[i].Run.Programs, first.Programs) }) {
			warnings = append(warnings, "A side's program was not the same at every point, so a slope may come from that change.")
		}
	}
	return slices.Concat(warnings, s.unseenMetrics(), s.capacityWarnings(), s.pointWarnings(summaries))
}

// unseenMetrics catches a misspelt controller or resource, which would otherwise pass for a cost of zero.
func (s *study) unseenMetrics() []string {
	var warnings []string
	seen := measure.Names(slices.Concat(slices.Concat(s.trials...)...))
	for _, series := range s.Series {
		if !slices.Contains(seen, series.Name) {
			warnings = append(warnings, fmt.Sprintf("No trial has the metric %s: check its name against a point's summary.json.", series.Name))
		}
	}
	return warnings
}

func (s *study) capacityWarnings() []string {
	var warnings []string
	for side, c := range s.Capacities {
		above := s.where(func(i int) bool {
			return c.BrokeAt != nil && *s.Points[i].X > *c.BrokeAt && c.Loads[i] != nil && c.Loads[i].Held
		})
		if len(above) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s held the bound at %s, above a rate at which it did not, so its capacity is uncertain.", c.Side, s.at(above...)))
		}
		for _, i := range s.where(func(i int) bool { return c.Rate != nil && *s.Points[i].X == *c.Rate }) {
			if sending, _, _ := spans(s.trials[i][side][0].Record, c.Loads[i].Phase); sending < c.Bound {
				warnings = append(warnings, fmt.Sprintf("At %s the load on %s lasted %s, less than the bound, so it shows a burst absorbed and not a rate sustained: plan more operations.",
					s.at(i), c.Side, seconds(sending)))
			}
		}
	}
	return warnings
}

// pointWarnings passes on what the finished points' own reports warn of, each thing once.
func (s *study) pointWarnings(summaries []*result.Summary) []string {
	var texts, warnings []string
	points := map[string][]int{}
	for i, summary := range summaries {
		if summary == nil || s.Points[i].State != result.Finished {
			continue
		}
		for _, text := range summary.Warnings {
			if points[text] == nil {
				texts = append(texts, text)
			}
			points[text] = append(points[text], i)
		}
	}
	for _, text := range texts {
		warnings = append(warnings, fmt.Sprintf("At %s: %s", s.at(points[text]...), text))
	}
	return warnings
}
