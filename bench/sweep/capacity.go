package sweep

import (
	"fmt"
	"time"

	"github.com/reconbench/reconbench/bench/result"
)

const (
	// saturated is the share of a phase from which processors or workers count as full. It is below 1 because a
	// phase ends with a quiet wait for its checkpoint.
	saturated = 0.8
	// queuedShare is the mean wait in a queue, as a share of p99, from which the queue explains it. A backlog that
	// grows steadily gives a half.
	queuedShare = 0.25
)

// capacity walks up the rates until one does not hold.
func (s *study) capacity(side int) (result.Capacity, error) {
	c := result.Capacity{Side: s.Sides[side], Bound: s.folder.Plan.Bound, Limit: result.NoLimit, Reason: "no point broke the bound"}
	for i, point := range s.Points {
		load, err := s.load(i, side)
		if err != nil {
			return c, err
		}
		if load != nil {
			load.Held = *load.P99.Median <= c.Bound && point.Violations[side] == 0
		}
		c.Loads = append(c.Loads, load)
	}
	for i, point := range s.Points {
		switch load := c.Loads[i]; {
		case load != nil && load.Held:
			c.Rate = point.X
			continue
		case point.State == result.Lagged:
			c.BrokeAt, c.Limit, c.Reason = point.X, result.MachineLimit, "its trials were invalid: "+lastStraw(s.folder.Points[i]).Invalid
		case load == nil:
			c.Reason = "no latency was measured at " + s.at(i)
		default:
			c.BrokeAt = point.X
			c.Limit, c.Reason = blame(*load, c.Bound, point.Violations[side])
		}
		break
	}
	c.AtLeast = c.Rate != nil && (c.Limit == result.NoLimit || c.Limit == result.MachineLimit)
	return c, nil
}

// blame says what a load that did not hold ran into. A full machine slows the apiserver and so can keep any
// subject's workers busy: where both show, either may be the cause.
func blame(l result.Load, bound float64, violations int) (result.Limit, string) {
	p99 := *l.P99.Median
	if p99 <= bound {
		return result.SubjectLimit, fmt.Sprintf("it was fast enough, but left violations (%d)", violations)
	}
	late := fmt.Sprintf("p99 was %s, and ", seconds(p99))
	full := func(share *float64) bool { return share != nil && *share >= saturated }
	switch behind := backlog(l); {
	case violations == 0 && p99-l.Lag <= bound:
		return result.MachineLimit, late + fmt.Sprintf("the driver's own delay of %s covers the excess", seconds(l.Lag))
	case full(l.SubjectCPU):
		return result.SubjectLimit, late + fmt.Sprintf("it used %.0f%% of its processors", 100**l.SubjectCPU)
	case full(l.MachineCPU) && behind != "":
		return result.UnknownLimit, late + fmt.Sprintf("%s, but the machine's processors were %.0f%% busy too; a freer machine would tell", behind, 100**l.MachineCPU)
	case full(l.MachineCPU):
		return result.MachineLimit, late + fmt.Sprintf("the machine's processors were %.0f%% busy", 100**l.MachineCPU)
	case behind != "":
		return result.SubjectLimit, late + behind
	case violations > 0:
		return result.SubjectLimit, late + fmt.Sprintf("it left violations (%d)", violations)
	}
	return result.UnknownLimit, late + "nothing that was measured was full; one operation alone may take that long"
}

// backlog gives the evidence that work piled up inside the subject, or is empty.
func backlog(l result.Load) string {
	switch {
	case l.Workers != nil && l.Workers.Value >= saturated:
		return fmt.Sprintf("the workers of %s were %.0f%% busy", l.Workers.Controller, 100*l.Workers.Value)
	case l.QueueWait != nil && l.QueueWait.Value >= queuedShare**l.P99.Median:
		return fmt.Sprintf("items waited %s on average in the queue of %s", seconds(l.QueueWait.Value), l.QueueWait.Controller)
	}
	return ""
}

func seconds(s float64) string {
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond).String()
}
