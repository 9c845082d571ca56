package reports

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

// maxSidesWithAllTrials is the most sides whose every trial is drawn. With more, the lines would hide each other.
const maxSidesWithAllTrials = 3

// drawnTrial is a trial on the timeline.
type drawnTrial struct {
	result.Trial
	side  int
	faint bool
}

func (r report) timelineFigure() (chart.Figure, bool) {
	trials := r.drawnTrials()
	var body chart.Timeline
	for i, name := range r.Phases {
		body.Phases = append(body.Phases, chart.Phase{Name: name})
		for _, t := range trials {
			if phase, ok := t.phase(name); ok {
				body.Phases[i].Seconds = max(body.Phases[i].Seconds, phase.End-phase.Start)
			}
		}
	}
	for _, t := range trials {
		if !t.faint {
			body.Faults = append(body.Faults, t.faults(r.Phases)...)
		}
	}
	var names []string
	addTrack := func(name, axis string, unit result.Unit, read func(result.Sample) *float64) {
		track := chart.Track{Axis: axis, Unit: unit}
		for _, t := range trials {
			track.Lines = append(track.Lines, t.lines(r.Phases, read)...)
		}
		if len(track.Lines) > 0 {
			body.Tracks, names = append(body.Tracks, track), append(names, name)
		}
	}
	addTrack("goroutines", "Goroutines", "goroutines", func(s result.Sample) *float64 { return s.Goroutines })
	addTrack("heap", "Heap in use, garbage included", result.Bytes, func(s result.Sample) *float64 { return s.Heap })
	addTrack("queue depth", "Items queued", "items", func(s result.Sample) *float64 { return s.QueueDepth })

	caption := r.captionStart() + "Sides are lined up at the start of each phase, and a line ends at its side's checkpoint."
	if slices.Max(r.Trials) > 1 {
		caption += " A full-colour line is the side's trial of median length."
	}
	if slices.ContainsFunc(trials, func(t drawnTrial) bool { return t.faint }) {
		caption += " Faint lines are its other trials."
	}
	title := capitalized(strings.Join(names, ", ")) + ": timeline, phase by phase"
	return chart.Figure{Name: "timeline", Title: title, Caption: caption, Sides: r.legend(), Body: body}, len(body.Tracks) > 0
}

func (r report) drawnTrials() []drawnTrial {
	var drawn []drawnTrial
	for side, name := range r.Sides {
		trials := slices.DeleteFunc(r.folder.Valid(name), func(t result.Trial) bool { return len(t.Timeline) == 0 })
		slices.SortStableFunc(trials, func(a, b result.Trial) int { return cmp.Compare(duration(a), duration(b)) })
		for i, t := range trials {
			if typical := i == (len(trials)-1)/2; typical || len(r.Sides) <= maxSidesWithAllTrials {
				drawn = append(drawn, drawnTrial{t, side, !typical})
			}
		}
	}
	return drawn
}

func (t drawnTrial) phase(name string) (result.Phase, bool) {
	if i := slices.IndexFunc(t.Phases, func(p result.Phase) bool { return p.Name == name }); i >= 0 {
		return t.Phases[i], true
	}
	return result.Phase{}, false
}

// lines cuts the timeline at the phases and wherever a value is missing. What lies between two phases is
// the harness's profiling, and is left out.
func (t drawnTrial) lines(phases []string, read func(result.Sample) *float64) []chart.Line {
	var lines []chart.Line
	for i, name := range phases {
		phase, ok := t.phase(name)
		if !ok {
			continue
		}
		broken := true
		for _, sample := range t.Timeline {
			value := read(sample)
			if value == nil || sample.At < phase.Start || sample.At > phase.End {
				broken = true
				continue
			}
			if broken {
				lines, broken = append(lines, chart.Line{Side: t.side, Trial: t.Round, Phase: i, Faint: t.faint}), false
			}
			last := &lines[len(lines)-1]
			last.Points = append(last.Points, plotter.XY{X: sample.At - phase.Start, Y: *value})
		}
	}
	return lines
}

// faults places each fault in the first phase that had not ended by then.
func (t drawnTrial) faults(phases []string) []chart.Fault {
	var faults []chart.Fault
	for _, fault := range t.Faults {
		for i, name := range phases {
			if phase, ok := t.phase(name); ok && fault.At <= phase.End {
				faults = append(faults, chart.Fault{Side: t.side, Trial: t.Round, Phase: i, At: max(0, fault.At-phase.Start), What: fault.What})
				break
			}
		}
	}
	return faults
}
