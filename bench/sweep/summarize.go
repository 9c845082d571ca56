package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

// analyzer holds a sweep's measured trials, and the result as it is built.
type analyzer struct {
	*result.Sweep
	folder *result.SweepFolder
	// trials is by point and then by side. Only a finished point has any.
	trials [][][]*measure.Trial
}

// Summarize derives a sweep's fits, capacities and sizing from its captures. The same folder gives the same result.
// Summaries has each point's own, or nil, and gives the warnings that are passed on.
func Summarize(f *result.SweepFolder, summaries []*result.Summary) (*result.Sweep, error) {
	xs, unit := numbers(f.Plan.Values)
	if err := checkValues(f.Plan.Key, f.Plan.Values); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.Dir, err)
	}
	a := &analyzer{folder: f, Sweep: &result.Sweep{Format: result.Format, Key: f.Plan.Key, Unit: unit, Sides: f.Plan.Sides, Series: []result.Series{}}}
	for i := range f.Points {
		if err := a.addPoint(i); err != nil {
			return nil, err
		}
		if xs != nil {
			a.Points[i].X = &xs[i]
		}
	}
	for _, pair := range a.rows() {
		a.Series = append(a.Series, a.series(pair))
	}
	if f.Plan.Bound > 0 && xs != nil {
		for side := range a.Sides {
			capacity, err := a.capacity(side)
			if err != nil {
				return nil, err
			}
			a.Capacities = append(a.Capacities, capacity)
		}
	}
	a.Sizing = a.sizing()
	a.Caveats = a.caveats(summaries)
	return wording.Sweep(a.Sweep), nil
}

func (a *analyzer) addPoint(index int) error {
	folder := a.folder.Points[index]
	point := result.SweepPoint{Value: a.folder.Plan.Values[index], State: stateOf(folder), Violations: make([]int, len(a.Sides))}
	trials := make([][]*measure.Trial, len(a.Sides))
	if folder != nil {
		judged, err := analysis.Judge(folder)
		if err != nil {
			return err
		}
		point.Dir = result.PointDir(index)
		for _, v := range judged.Summary.Violations {
			point.Violations[slices.Index(judged.Summary.Sides, v.Side)]++
		}
		for side := 0; point.State == result.Finished && side < len(trials); side++ {
			trials[side] = judged.Trials(side)
		}
	}
	a.Points, a.trials = append(a.Points, point), append(a.trials, trials)
	return nil
}

// rows lists what to fit. The last point decides the phases, since a value of zero can leave one without operations.
func (a *analyzer) rows() []judge.Pair {
	trials := slices.Concat(slices.Concat(a.trials...)...)
	slices.Reverse(trials)
	if len(a.folder.Plan.Metrics) == 0 || len(trials) == 0 {
		return judge.Headlines(trials)
	}
	var rows []judge.Pair
	for _, metric := range a.folder.Plan.Metrics {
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

func (a *analyzer) series(pair judge.Pair) result.Series {
	family := measure.FamilyOf(pair.Metric)
	series := result.Series{Name: pair.Metric, Phase: pair.Phase, Unit: family.Unit}
	for side, name := range a.Sides {
		curve := result.Curve{Side: name, Fit: result.Fit{Shape: result.NotNumeric}}
		var observations []observation
		for i, point := range a.Points {
			v := judge.Describe(a.trials[i][side], pair)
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
		if a.Points[0].X != nil {
			curve.Fit = fit(observations, family.Tolerance)
		}
		series.Curves = append(series.Curves, curve)
	}
	return series
}

// values returns the values of points.
func (a *analyzer) values(points ...int) []string {
	values := make([]string, len(points))
	for i, point := range points {
		values[i] = a.Points[point].Value
	}
	return values
}

// where returns the points that meet a condition.
func (a *analyzer) where(condition func(point int) bool) []int {
	var points []int
	for i := range a.Points {
		if condition(i) {
			points = append(points, i)
		}
	}
	return points
}
