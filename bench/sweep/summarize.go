package sweep

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

// point is a value of a sweep, with what was measured there.
type point struct {
	result.SweepPoint
	folder *result.Folder
	// trials is by side. Only a finished point has any.
	trials [][]*measure.Trial
}

// Summarize derives a sweep's fits, capacities and sizing from its captures. The same folder gives the same result.
// Summaries has each point's own, or nil, and gives the warnings that are passed on.
func Summarize(f *result.SweepFolder, summaries []*result.Summary) (*result.Sweep, error) {
	if err := checkValues(f.Plan.Key, f.Plan.Values); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.Dir, err)
	}
	xs, unit := numbers(f.Plan.Values)
	s := &result.Sweep{Format: result.Format, Key: f.Plan.Key, Unit: unit, Sides: f.Plan.Sides}
	var points []point
	var trials []*measure.Trial
	for i := range f.Points {
		p, err := readPoint(f, i)
		if err != nil {
			return nil, err
		}
		if xs != nil {
			p.X = &xs[i]
		}
		points, s.Points, trials = append(points, p), append(s.Points, p.SweepPoint), append(trials, slices.Concat(p.trials...)...)
	}
	// The last point decides the phases, since a value of zero can leave one without operations.
	slices.Reverse(trials)
	s.Series = lists.Map(rows(f.Plan.Metrics, trials), func(row result.Row) result.Series { return series(row, s.Sides, points) })
	for side := 0; f.Plan.Bound > 0 && xs != nil && side < len(s.Sides); side++ {
		s.Capacities = append(s.Capacities, capacity(f.Plan, side, points))
	}
	s.Sizing = sizing(inState(points, result.Finished), f.Plan.SizeFor)
	s.Caveats = slices.Concat(pointCaveats(s, points), requestCaveats(s, f.Plan, trials), capacityCaveats(s.Capacities, points), pointWarnings(s.Sides, points, summaries))
	return wording.Sweep(s), nil
}

func readPoint(f *result.SweepFolder, index int) (point, error) {
	p := point{folder: f.Points[index], trials: make([][]*measure.Trial, len(f.Plan.Sides))}
	p.Value, p.State, p.Violations = f.Plan.Values[index], stateOf(p.folder), make([]int, len(f.Plan.Sides))
	if p.folder == nil {
		return p, nil
	}
	judged, err := analysis.Judge(p.folder)
	if err != nil {
		return p, err
	}
	p.Dir, p.Objects = result.PointDir(index), judged.Summary.Objects
	for _, v := range judged.Summary.Violations {
		p.Violations[slices.Index(judged.Summary.Sides, v.Side)]++
	}
	for side := 0; p.State == result.Finished && side < len(p.trials); side++ {
		p.trials[side] = judged.Trials(side)
	}
	return p, nil
}

func inState(points []point, state result.PointState) []point {
	return slices.DeleteFunc(slices.Clone(points), func(p point) bool { return p.State != state })
}

// rows lists what to fit.
func rows(metrics []string, trials []*measure.Trial) []result.Row {
	if len(metrics) == 0 || len(trials) == 0 {
		return judge.Headlines(trials)
	}
	var rows []result.Row
	for _, metric := range metrics {
		name, phase, hasPhase := strings.Cut(metric, "@")
		switch {
		case hasPhase:
		case measure.FamilyOf(name).Kind == measure.Level:
			phase, _ = judge.LevelPhases(trials[0].Record)
		default:
			phase = result.AllPhases
		}
		rows = lists.AppendNew(rows, result.Row{Metric: name, Phase: phase})
	}
	return rows
}

func series(row result.Row, sides []string, points []point) result.Series {
	family := measure.FamilyOf(row.Metric)
	series := result.Series{Name: row.Metric, Phase: row.Phase, Unit: family.Unit}
	for side, name := range sides {
		curve := result.Curve{Side: name}
		var observations []observation
		for _, p := range points {
			v := judge.Describe(p.trials[side], row)
			v.Side = name
			curve.Values = append(curve.Values, v)
			if v.Median != nil {
				observations = append(observations, observe(ptr.Deref(p.X, 0), v.Samples))
			}
		}
		curve.Fit = result.Fit{Shape: result.NotNumeric, Points: len(observations)}
		if points[0].X != nil {
			curve.Fit = fit(observations, family.Tolerance)
		}
		series.Curves = append(series.Curves, curve)
	}
	return series
}
