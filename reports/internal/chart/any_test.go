package chart

import (
	"math"

	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

// magnitude draws up to ten billion of a unit, or about a day.
func magnitude(t *rapid.T, unit result.Unit) float64 {
	most := 7
	if unit == result.Seconds {
		most = 2
	}
	return float64(rapid.IntRange(0, 999).Draw(t, "digits")) * math.Pow10(rapid.IntRange(-5, most).Draw(t, "power"))
}

func unit(t *rapid.T) result.Unit {
	return rapid.SampledFrom([]result.Unit{result.Bytes, result.Seconds, "things"}).Draw(t, "unit")
}

func anyBars(t *rapid.T, sides int) Body {
	labels := rapid.SliceOfN(proptest.Name(), 1, 8).Draw(t, "groups")
	bars := make(Bars, rapid.IntRange(1, 2).Draw(t, "panels"))
	for i := range bars {
		bars[i] = Panel{Title: "Title", Axis: "Axis", Unit: unit(t)}
		for _, name := range labels {
			group := Group{Label: name, Values: make([]result.Value, sides)}
			for side := range group.Values {
				if rapid.Bool().Draw(t, "measured") {
					v := magnitude(t, bars[i].Unit)
					group.Values[side] = result.Value{Median: &v, Samples: []float64{v / 2, v}}
				}
			}
			bars[i].Groups = append(bars[i].Groups, group)
		}
	}
	return bars
}

func anyStack(t *rapid.T, sides int) Body { return Stack(anyBars(t, sides).(Bars)[0]) }

func anyTimeline(t *rapid.T, sides int) Body {
	timeline := Timeline{Phases: rapid.SliceOfNDistinct(proptest.Name(), 1, 24, rapid.ID).Draw(t, "phases"), Tracks: []Track{
		{"First", result.Bytes, func(s result.Sample) *float64 { return s.Heap }},
		{"Second", unit(t), func(s result.Sample) *float64 { return s.Goroutines }},
	}}
	trial, start := result.Trial{}, 0.0
	for _, name := range timeline.Phases {
		seconds := rapid.Float64Range(0, 4000).Draw(t, "seconds")
		trial.Phases = append(trial.Phases, result.Phase{Name: name, Start: start, End: start + seconds})
		for _, at := range []float64{start, start + seconds} {
			trial.Timeline = append(trial.Timeline, result.Sample{At: at, Heap: new(magnitude(t, result.Bytes)), Goroutines: new(magnitude(t, timeline.Tracks[1].Unit))})
		}
		for _, share := range rapid.SliceOfN(rapid.Float64Range(0, 1), 0, 4).Draw(t, "faults") {
			trial.Faults = append(trial.Faults, result.Fault{At: start + share*seconds, What: name})
		}
		start += seconds + 1
	}
	timeline.Trials = append(make([]result.Trial, sides-1), trial)
	return timeline
}

func anyForest(t *rapid.T, sides int) Body {
	var forest Forest
	for _, name := range rapid.SliceOfN(proptest.Name(), 1, 10).Draw(t, "metrics") {
		m := result.Metric{Name: name, Phase: name, Unit: unit(t)}
		base := magnitude(t, m.Unit)
		m.Values = []result.Value{{Median: &base}}
		for range sides - 1 {
			v := result.Value{Verdict: rapid.SampledFrom([]result.Verdict{result.Better, result.Same, result.Unsure}).Draw(t, "verdict")}
			if known := rapid.IntRange(0, 2).Draw(t, "known"); known > 0 {
				v.Change = &result.Change{Estimate: magnitude(t, m.Unit) - base}
				if spread := magnitude(t, m.Unit); known > 1 {
					v.Change.Interval = &result.Interval{Low: v.Change.Estimate - spread, High: v.Change.Estimate + spread}
				}
			}
			m.Values = append(m.Values, v)
		}
		forest = append(forest, m)
	}
	return forest
}

func anyWaterfall(t *rapid.T, sides int) Body {
	w := Waterfall{FromFirst: rapid.Bool().Draw(t, "fromFirst")}
	verdict := rapid.SampledFrom([]result.Verdict{result.Better, result.Worse, result.Unsure, result.Same})
	for _, name := range rapid.SliceOfN(proptest.Name(), 1, 5).Draw(t, "metrics") {
		m := result.Metric{Name: name, Phase: name, Unit: unit(t), Values: make([]result.Value, sides)}
		for side := range m.Values {
			if rapid.IntRange(0, 4).Draw(t, "measured") > 0 {
				m.Values[side] = result.Value{Median: new(magnitude(t, m.Unit)), Verdict: verdict.Draw(t, "overall"), Step: &result.Step{Verdict: verdict.Draw(t, "step")}}
			}
		}
		w.Metrics = append(w.Metrics, m)
	}
	return w
}

func anyDistribution(t *rapid.T, sides int) Body {
	d := make(Distribution, sides)
	for range rapid.IntRange(1, 30).Draw(t, "operations") {
		side, outcome := rapid.IntRange(0, sides-1).Draw(t, "side"), rapid.SampledFrom([]result.Outcome{result.Converged, result.TimedOut})
		d[side] = append(d[side], result.Trial{Operations: []result.Operation{{
			Kind: proptest.Name().Draw(t, "kind"), Latency: magnitude(t, result.Seconds), Outcome: outcome.Draw(t, "outcome"),
		}}})
	}
	return d
}

func anyFigure(t *rapid.T, body func(*rapid.T, int) Body) Figure {
	f := Figure{Title: proptest.Name().Draw(t, "title"), Caption: proptest.Name().Draw(t, "caption")}
	for _, name := range rapid.SliceOfN(proptest.Name(), 2, 9).Draw(t, "sides") {
		f.Sides = append(f.Sides, Side{Name: name, Note: rapid.SampledFrom([]string{"6 trials", "6 trials, new violations"}).Draw(t, "note")})
	}
	f.Body = body(t, len(f.Sides))
	return f
}
