package bench

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

// AutoParallel is the [Options.Parallel] that runs as many trials at a time as the cores and the first round's load allow.
const AutoParallel = -1

const (
	// maxParallel bounds the memory, since each trial has a control plane.
	maxParallel, maxAutoParallel = 64, 8
	// targetLoad is the share of the machine's CPU time that trials may take together, and overload is too much.
	// The first leaves room for their bursts, which come at the same moments because they share a plan.
	targetLoad, overload = 0.6, 0.9
	// maxSlowdown is how much longer a side may take to converge beside others than alone. On a shared machine
	// two trials that run alone can differ by nearly that. At twice as long, a delay of twice the default budget would pass.
	maxSlowdown = 0.5
	// maxMiscount is how far a side's requests in untimed trials may lie outside those of its timed ones. It is the default budget.
	maxMiscount = 0.1
	// untimedLag is the least delay of the driver that an untimed trial is allowed.
	untimedLag = time.Second
)

// width is how many trials may run at the same time as a slot's.
func (r *runner) width(s slot) int {
	if r.givesNoTimings(s) {
		return r.untimedWidth()
	}
	return r.timedWidth(s)
}

func (r *runner) givesNoTimings(s slot) bool { return s.attribution() || r.untimed(s) }

// untimed reports whether a round's trial gives up its timings, which nothing needs, to run beside more others.
func (r *runner) untimed(s slot) bool {
	spare := r.timingsKnown || r.Timed > 0 && s.round >= r.firstRound()+r.Timed
	return !s.attribution() && spare && r.untimedWidth() > r.timedWidth(s)
}

func (r *runner) timedWidth(s slot) int {
	auto := r.Parallel == AutoParallel
	switch {
	case r.Parallel == 0, r.folder.Run.Serial != nil:
		return 1
	case s.round == r.firstRound() && (auto || r.folder.Run.Trials >= judge.FirstLook):
		return 1 // It shows how fast the sides are undisturbed.
	case auto:
		return min(r.room(targetLoad, slices.Max), runtime.GOMAXPROCS(0))
	}
	return r.Parallel
}

// untimedWidth is for trials that lose nothing if they slow each other.
func (r *runner) untimedWidth() int {
	switch serial := r.folder.Run.Serial; {
	case r.Parallel == 0, serial != nil && serial.Cause != result.SerialSlowed && serial.Cause != result.SerialOverloaded:
		return 1
	case r.Parallel == AutoParallel:
		return min(r.room(1, stats.Mean), 2*runtime.GOMAXPROCS(0))
	}
	return r.Parallel
}

// firstRound is the run's, or its shard's.
func (r *runner) firstRound() int { return r.slots()[0].round }

// roundsAtOnce is how many rounds to add so that they fill their batches. It is two at most, since each may be the last
// that is needed.
func (r *runner) roundsAtOnce() int {
	width, sides := r.width(slot{round: r.folder.Run.Trials + 1}), len(r.Sides)
	if width >= 2*sides || width < sides && sides%width != 0 {
		return 2
	}
	return 1
}

// room is how many trials fit into a share of the machine, if each has a typical load of those in the first round.
func (r *runner) room(share float64, typical func([]float64) float64) int {
	first := r.firstRound()
	loads := lists.Map(lists.Filter(r.folder.Trials, func(t result.Trial) bool { return t.Round == first && t.Invalid == "" }), machineLoad)
	if len(loads) == 0 || typical(loads) == 0 {
		return 1
	}
	return max(1, min(int(share/typical(loads)), maxAutoParallel))
}

// machineLoad is the share of the machine's CPU time that was in use during a trial's phases, or 0 if that is unknown.
func machineLoad(t result.Trial) float64 {
	var busy, seconds float64
	for _, p := range t.Phases {
		busy, seconds = busy+p.MachineBusy*(p.End-p.Start), seconds+p.End-p.Start
	}
	if seconds == 0 {
		return 0
	}
	return busy / seconds
}

// exclusiveUse returns what two of the run's trials could not have at the same time, or nil.
func (r *runner) exclusiveUse() *result.Serial {
	if r.Existing != nil {
		return &result.Serial{Cause: result.SerialOneCluster}
	}
	if !r.sandbox.OwnPorts() {
		return &result.Serial{Cause: result.SerialSharedPorts}
	}
	return nil
}

// disturbance looks at the trials that have run beside others, and returns why they should not have, or nil.
func (r *runner) disturbance() *result.Serial {
	for _, side := range r.Sides {
		var alone, together, loads []float64
		for _, t := range r.folder.Timed(side.Name) {
			if t.Beside > 0 {
				loads = append(loads, machineLoad(t))
			}
			switch latency, measured := measure.MedianLatency(t); {
			case !measured:
			case t.Beside > 0:
				together = append(together, latency)
			default:
				alone = append(alone, latency)
			}
		}
		if len(loads) > 0 && loads[len(loads)-1] > overload {
			return &result.Serial{Cause: result.SerialOverloaded}
		}
		if len(alone) == 0 || len(together) == 0 {
			continue
		}
		// The last few, so that neither one slow trial decides, nor many from a quieter time.
		before, after := stats.Median(alone), stats.Median(together[max(0, len(together)-3):])
		if after-before > max(maxSlowdown*before, measure.FamilyOf(measure.P50).MinSize.Absolute) {
			return &result.Serial{Cause: result.SerialSlowed, Side: side.Name, Metric: measure.P50, Alone: before, Together: after}
		}
	}
	return nil
}

// miscount returns why untimed trials cannot stand for the others, or nil. On a full machine a subject may not finish
// its work in time, and one that polls or handles several events at once sends other requests.
func (r *runner) miscount() *result.Serial {
	behind := func(t result.Trial) bool {
		return slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return p.Backlogged })
	}
	for _, side := range r.Sides {
		if slices.ContainsFunc(r.folder.Valid(side.Name), behind) && !slices.ContainsFunc(r.folder.Timed(side.Name), behind) {
			return &result.Serial{Cause: result.SerialInvalid, Side: side.Name}
		}
		requests := map[bool][]float64{}
		for _, t := range r.folder.Valid(side.Name) {
			requests[t.Untimed] = append(requests[t.Untimed], lists.Sum(measure.Counted(t.Phases...), func(q result.Requests) float64 { return float64(q.Count) }))
		}
		timed, untimed := requests[false], requests[true]
		if len(timed) == 0 || len(untimed) == 0 {
			continue
		}
		if together := stats.Median(untimed); together < (1-maxMiscount)*slices.Min(timed) || together > (1+maxMiscount)*slices.Max(timed) {
			return &result.Serial{Cause: result.SerialMiscounted, Side: side.Name, Metric: measure.Requests, Alone: stats.Median(timed), Together: together}
		}
	}
	return nil
}

// checkUntimed has the untimed trials run again, one at a time, if they cannot stand for the others.
func (r *runner) checkUntimed() error {
	if why := r.miscount(); why != nil {
		return r.fallBack(why, func(t result.Trial) bool { return t.Untimed })
	}
	return nil
}

// fallBack has the rest of the run go one trial at a time, and with that the trials that were disturbed.
func (r *runner) fallBack(why *result.Serial, disturbed func(result.Trial) bool) error {
	for i, t := range r.folder.Trials {
		if t.Invalid == "" && t.Beside > 0 && !t.Attribution && disturbed(t) {
			if err := r.folder.MarkDisturbed(&r.folder.Trials[i]); err != nil {
				return err
			}
		}
	}
	r.closeLanes(1)
	r.folder.Run.Serial, r.note = why, fmt.Sprintf("Trials run one at a time, because %s.", wording.Serial(*why))
	return r.folder.SaveRun()
}
