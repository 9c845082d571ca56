package explore

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// delayName is that of a finding about the time after which a reconcile asks for the next.
const delayName = "requeue delay"

// delays has what the last reconciles of a step asked for. It is zero for one that asked for no other.
type delays struct {
	step  result.CaseStep
	asked map[reconciled]time.Duration
}

type reconciled struct{ controller, object string }

// reconcileLine is what a build with coverage logs before and after a reconcile: the time, "running", "retry" or the delay,
// the controller and the object.
var reconcileLine = regexp.MustCompile(`(?m)^reconbench reconcile (\d+) (\S+) (\S+) (\S+)$`)

// leastHang is how many seconds a reconcile must have run with no request for its object, and no end in the whole trial.
const leastHang = 4

// readReconciles notes the delays of the steps that came to rest, the reconciles that never returned, and when retries began.
func (o *observation) readReconciles(t result.Trial, log []byte) {
	lines, asked, running := reconcileLine.FindAllSubmatch(log, -1), map[reconciled]time.Duration{}, map[reconciled]result.CaseStep{}
	retrying, failedBefore := map[reconciled]bool{}, map[reconciled]bool{}
	if len(lines) > 0 && o.takeoverIndex >= 0 {
		o.stillFails = map[string]bool{}
	}
	for i, p := range t.Phases {
		retries := map[reconciled]int{}
		for ; len(lines) > 0; lines = lines[1:] {
			nanoseconds, _ := strconv.ParseInt(string(lines[0][1]), 10, 64)
			at, outcome, key := time.Unix(0, nanoseconds).Sub(t.Started).Seconds(), string(lines[0][2]), reconciled{string(lines[0][3]), string(lines[0][4])}
			if at > p.End {
				break
			}
			if key.object != o.names.FindString(key.object) {
				continue
			}
			if outcome == "retry" {
				if retries[key]++; retries[key] == leastErrors && o.failsFrom[key.object] == "" {
					o.failsFrom[key.object] = result.CaseStep(p.Name)
				}
			}
			if outcome != "running" {
				retrying[key] = outcome == "retry"
			}
			delete(running, key)
			delete(asked, key)
			if delay, err := time.ParseDuration(outcome); err == nil {
				asked[key] = delay
			} else if outcome == "running" && len(p.Outstanding) > 0 && p.End-max(at, o.lastRequest[key.object].Seconds()) >= leastHang {
				running[key] = result.CaseStep(p.Name)
			}
		}
		for key, fails := range retrying {
			if fails && i == o.takeoverIndex-1 {
				failedBefore[key] = true
			} else if fails && o.stillFails != nil && i >= o.takeoverIndex && !failedBefore[key] {
				o.stillFails[key.object] = true
			}
		}
		if len(p.Outstanding) == 0 && len(o.delays) == i {
			o.delays = append(o.delays, delays{result.CaseStep(p.Name), maps.Clone(asked)})
		}
	}
	for key, step := range running {
		o.add(key.object, result.CaseFinding{Kind: result.CaseError, Name: "hang", Step: step, Value: "the reconcile does not return"})
	}
}

// delaysAgainst gives the delays that are at most half of the base's, which is a cost, and those that differ as much otherwise.
func (o *observation) delaysAgainst(base []*observation) (found []learn.Sign) {
	for i, step := range o.delays {
		for key, own := range step.asked {
			if slices.ContainsFunc(base, func(b *observation) bool { return !b.asked(i, key) }) {
				continue
			}
			theirs := lists.Map(base, func(b *observation) time.Duration { return b.delays[i].asked[key] })
			f := result.CaseFinding{Name: delayName, Step: step.step, Reference: delayText(theirs[0]), Value: delayText(own)}
			shorter, longer := slices.Min(theirs) >= max(1, 2*own), own >= max(1, 2*slices.Max(theirs))
			if shorter && own > 0 {
				f.Kind = result.CaseRequeue
			}
			if shorter || longer {
				found = append(found, learn.Sign{Object: key.object, CaseFinding: f})
			}
		}
	}
	return found
}

func (o *observation) asked(step int, key reconciled) (found bool) {
	if step < len(o.delays) {
		_, found = o.delays[step].asked[key]
	}
	return found
}

func delayText(delay time.Duration) string {
	if delay == 0 {
		return "none"
	}
	return delay.Round(time.Millisecond).String()
}
