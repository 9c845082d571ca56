package bench

import (
	"cmp"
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
	Plans bool
	// Search says all that there is to say of a search for cases. Left is then the rest of its budget.
	Search      string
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

// track reports that a trial begins, beside some that are running. The function that it returns is called as each stage of the trial
// ends, with the phase that follows, if any.
func (r *runner) track(s slot, running int, rerun string) (endStage func(next string)) {
	all, adaptive := r.slots(), r.folder.Run.Adaptive
	pending := r.unfinished(all)
	ahead := []slot{s} // one of each batch that is left
	for rest := pending[len(r.nextBatch(pending)):]; len(rest) > 0; rest = rest[len(r.nextBatch(rest)):] {
		ahead = append(ahead, rest[0])
	}
	p := Progress{
		Trial: len(all) - len(pending) - r.inherited + running + 1, Trials: len(all) - r.inherited, Open: adaptive != nil && adaptive.Ended == "",
		Side: r.Sides[s.side].Name, Attribution: s.attribution(), Rerun: rerun,
	}
	stage, began := 0, time.Now()
	report := func() {
		p.Left, p.Note, r.note = r.forecast.left(ahead, stage), r.note, ""
		if r.Progress != nil {
			r.Progress(p)
		}
	}
	r.reporting.Lock()
	defer r.reporting.Unlock()
	report()
	return func(next string) {
		r.reporting.Lock()
		defer r.reporting.Unlock()
		r.forecast.record(s.side, stage, time.Since(began))
		stage, began = stage+1, time.Now()
		if p.Phase, p.Rerun = next, ""; next != "" {
			report()
		}
	}
}

// forecast estimates the time left from how long each stage last took. Stage 0 of a trial is its start-up,
// and the others are its phases.
type forecast struct {
	// guess serves a side that has not been through a stage: the plan's figure, then any other side's.
	guess []time.Duration
	// taken is by side and stage.
	taken map[[2]int]time.Duration
}

func newForecast(plan *workloads.Plan) *forecast {
	const startUp, settling = 6 * time.Second, 2 * time.Second
	f := &forecast{guess: []time.Duration{startUp}, taken: map[[2]int]time.Duration{}}
	for _, phase := range plan.Phases {
		f.guess = append(f.guess, phase.Duration+settling)
	}
	return f
}

func (f *forecast) record(side, stage int, took time.Duration) {
	f.guess[stage], f.taken[[2]int{side, stage}] = took, took
}

// left is the time for the slots, of which the first is at the start of a stage.
func (f *forecast) left(slots []slot, stage int) time.Duration {
	var total time.Duration
	for _, s := range slots {
		for ; stage < len(f.guess); stage++ {
			total += cmp.Or(f.taken[[2]int{s.side, stage}], f.guess[stage])
		}
		stage = 0
	}
	return total
}
