package bench

import (
	"time"

	"github.com/reconbench/reconbench/workloads"
)

// Progress says where a run is.
type Progress struct {
	// Trial counts from 1 to Trials, over all sides.
	Trial, Trials int
	// Open is set while the run may add trials, which Trials and Left do not allow for.
	Open bool
	// Plans is set by a hunt. Trial then counts the plans that it has tried, and Left is the rest of its budget.
	Plans       bool
	Side        string
	Attribution bool
	// Phase is empty while the cluster and the subject start.
	Phase string
	// Left estimates the time until the run ends.
	Left time.Duration
	// Rerun, on a trial's first report, is why the last attempt at it was invalid.
	Rerun string
	// Note, on a trial's first report, says why the run goes on, or why it now runs one trial at a time.
	Note string
}

// tracker reports on one trial.
type tracker struct {
	*runner
	report Progress
	side   int
	// ahead has the slots whose times add up to the time left, starting with this trial's.
	ahead []slot
	stage int
	began time.Time
}

// track returns a tracker for each slot of a batch that is about to run.
func (r *runner) track(batch []slot) []*tracker {
	all := r.slots()
	pending := r.unfinished(all)
	var later []slot
	for rest := pending[len(batch):]; len(rest) > 0; {
		width := r.width(rest[0])
		later, rest = append(later, rest[0]), rest[len(batchOf(rest, len(r.Sides), width)):]
	}
	adaptive := r.folder.Run.Adaptive
	var trackers []*tracker
	for i, s := range batch {
		trackers = append(trackers, &tracker{runner: r, side: s.side, ahead: append([]slot{s}, later...), report: Progress{
			Trial: len(all) - len(pending) - r.inherited + i + 1, Trials: len(all) - r.inherited, Open: adaptive != nil && adaptive.Ended == "",
			Side: r.Sides[s.side].Name, Attribution: s.attribution(),
		}})
	}
	return trackers
}

func (t *tracker) begin(rerun string) {
	t.began = time.Now()
	t.send("", rerun)
}

func (t *tracker) enter(phase string) {
	t.endStage()
	t.send(phase, "")
}

func (t *tracker) endStage() {
	t.reporting.Lock()
	defer t.reporting.Unlock()
	t.forecast.record(t.side, t.stage, time.Since(t.began))
	t.stage, t.began = t.stage+1, time.Now()
}

func (t *tracker) send(phase, rerun string) {
	t.reporting.Lock()
	defer t.reporting.Unlock()
	p := t.report
	p.Phase, p.Rerun, p.Left = phase, rerun, t.forecast.left(t.ahead, t.stage)
	p.Note, t.note = t.note, ""
	if t.Progress != nil {
		t.Progress(p)
	}
}

// forecast estimates the time left from how long each stage last took. Stage 0 of a trial is its start-up,
// and the others are its phases.
type forecast struct {
	// guess serves a side that has not been through a stage: the plan's figure, then any other side's.
	guess []time.Duration
	taken [][]time.Duration
}

func newForecast(sides int, plan *workloads.Plan) *forecast {
	const startUp, settling = 6 * time.Second, 2 * time.Second
	f := &forecast{guess: []time.Duration{startUp}}
	for _, phase := range plan.Phases {
		f.guess = append(f.guess, phase.Duration+settling)
	}
	for range sides {
		f.taken = append(f.taken, make([]time.Duration, len(f.guess)))
	}
	return f
}

func (f *forecast) record(side, stage int, took time.Duration) {
	f.guess[stage], f.taken[side][stage] = took, took
}

// left is the time for the slots, of which the first is at the start of a stage.
func (f *forecast) left(slots []slot, stage int) time.Duration {
	var total time.Duration
	for _, s := range slots {
		for ; stage < len(f.guess); stage++ {
			if took := f.taken[s.side][stage]; took > 0 {
				total += took
			} else {
				total += f.guess[stage]
			}
		}
		stage = 0
	}
	return total
}
