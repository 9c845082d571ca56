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

// requeueLine is what a build with coverage logs after a reconcile: the time, the delay, the controller and the object.
var requeueLine = regexp.MustCompile(`(?m)^reconbench requeue (\d+) (\S+) (\S+) (case\d+(?:-n{20,})?)$`)

// readDelays ends at the first step that did not come to rest.
func readDelays(t result.Trial, log []byte) (steps []delays) {
	lines, asked := requeueLine.FindAllSubmatch(log, -1), map[reconciled]time.Duration{}
	for _, p := range t.Phases {
		if len(p.Outstanding) > 0 {
			break
		}
		for ; len(lines) > 0; lines = lines[1:] {
			if at, _ := strconv.ParseInt(string(lines[0][1]), 10, 64); time.Unix(0, at).Sub(t.Started).Seconds() > p.End {
				break
			}
			asked[reconciled{string(lines[0][3]), string(lines[0][4])}], _ = time.ParseDuration(string(lines[0][2]))
		}
		steps = append(steps, delays{result.CaseStep(p.Name), maps.Clone(asked)})
	}
	return steps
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
