package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// study is a sweep under analysis.
type study struct {
	*result.Sweep
	folder *result.SweepFolder
	// trials is by point and then by side. Only a finished point has any.
	trials [][][]*measure.Trial
}

// Summarize derives a sweep's fits and capacities from its captures. The same folder gives the same result.
// Summaries has each point's own, or nil, and gives the warnings that are passed on.
func Summarize(f *result.SweepFolder, summaries []*result.Summary) (*result.Sweep, error) {
	xs, unit := numbers(f.Plan.Values)
	if err := checkValues(f.Plan.Key, f.Plan.Values); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.Dir, err)
	}
	s := &study{folder: f, Sweep: &result.Sweep{Format: result.Format, Key: f.Plan.Key, Unit: unit, Sides: f.Plan.Sides, Series: []result.Series{}}}
	for i := range f.Points {
		if err := s.addPoint(i); err != nil {
			return nil, err
		}
		if xs != nil {
			s.Points[i].X = &xs[i]
		}
	}
	for _, pair := range s.rows() {
		s.Series = append(s.Series, s.series(pair))
	}
	if f.Plan.Bound > 0 && xs != nil {
		for side := range s.Sides {
			capacity, err := s.capacity(side)
			if err != nil {
				return nil, err
			}
			s.Capacities = append(s.Capacities, capacity)
		}
	}
	s.Warnings = s.warnings(summaries)
	return s.Sweep, nil
}

func (s *study) addPoint(index int) error {
	folder := s.folder.Points[index]
	point := result.SweepPoint{Value: s.folder.Plan.Values[index], State: stateOf(folder), Violations: make([]int, len(s.Sides))}
	trials := make([][]*measure.Trial, len(s.Sides))
	for side := 0; folder != nil && side < len(s.Sides); side++ {
		point.Dir = result.PointDir(index)
		valid := folder.Valid(folder.Run.Sides[side].Name)
		for _, t := range valid {
			for _, phase := range t.Phases {
				point.Violations[side] += len(phase.Violations)
			}
		}
		if point.State == result.Finished {
			var err error
			if trials[side], err = measure.Trials(folder, valid); err != nil {
				return err
			}
		}
	}
	s.Points, s.trials = append(s.Points, point), append(s.trials, trials)
	return nil
}

// rows lists what to fit. The last point decides the phases, since a value of zero can leave one without operations.
func (s *study) rows() []judge.Pair {
	trials := slices.Concat(slices.Concat(s.trials...)...)
	slices.Reverse(trials)
	if len(s.folder.Plan.Metrics) == 0 || len(trials) == 0 {
		return judge.Headlines(trials)
	}
	var rows []judge.Pair
	for _, metric := range s.folder.Plan.Metrics {
		name, phase, hasPhase := strings.Cut(metric, "@")
		switch {
		case hasPhase:
		case measure.FamilyOf(name).Kind == measure.Level:
			phase, _ = judge.LevelPhases(trials[0].Record)
		default:
			phase = result.AllPhases
		}
		if pair := (judge.Pair{Metric: name, Phase: phase}); !slices.Contains(rows, pair) {
			rows = append(rows, pair)
		}
	}
	return rows
}

func (s *study) series(pair judge.Pair) result.Series {
	family := measure.FamilyOf(pair.Metric)
	series := result.Series{Name: pair.Metric, Phase: pair.Phase, Unit: family.Unit}
	for side, name := range s.Sides {
		curve := result.Curve{Side: name, Fit: result.Fit{Shape: result.NotNumeric}}
		var observations []observation
		for i, point := range s.Points {
			v := judge.Describe(s.trials[i][side], pair)
			v.Side = name
			curve.Values = append(curve.Values, v)
			if v.Median == nil {
				continue
			}
			curve.Fit.Points++
			if point.X != nil {
				observations = append(observations, observe(*point.X, v.Samples))
			}
		}
		if s.Points[0].X != nil {
			curve.Fit = fit(observations, family.Tolerance)
		}
		series.Curves = append(series.Curves, curve)
	}
	return series
}

// at names points, as in "rate=10, 20".
func (s *study) at(points ...int) string {
	values := make([]string, len(points))
	for i, point := range points {
		values[i] = s.Points[point].Value
	}
	return s.Key + "=" + strings.Join(values, ", ")
}

// where returns the points that meet a condition.
func (s *study) where(condition func(point int) bool) []int {
	var points []int
	for i := range s.Points {
		if condition(i) {
			points = append(points, i)
		}
	}
	return points
}
