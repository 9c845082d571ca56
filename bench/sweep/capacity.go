package sweep

import (
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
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
func capacity(plan result.SweepPlan, side int, points []point) (result.Capacity, error) {
	c := result.Capacity{Side: plan.Sides[side], Bound: plan.Bound, Limit: result.NoLimit, Reason: "no point broke the bound"}
	for _, point := range points {
		load, err := point.load(side, plan.Paced)
		if err != nil {
			return c, err
		}
		if load != nil {
			load.P99.Side, load.Held = c.Side, p99(*load) <= c.Bound && point.Violations[side] == 0
		}
		c.Loads = append(c.Loads, load)
	}
	for i, point := range points {
		switch load := c.Loads[i]; {
		case load != nil && load.Held:
			c.Rate = point.X
			continue
		case point.State == result.Lagged:
			c.BrokeAt, c.Limit, c.Reason = point.X, result.MachineLimit, "its trials were invalid: "+finalLag(point.folder)
		case load == nil:
			c.Reason = "no latency was measured at " + at(plan.Key, point)
		default:
			c.BrokeAt = point.X
			c.Limit, c.Reason = findLimit(*load, c.Bound, point.Violations[side])
		}
		break
	}
	c.AtLeast = c.Rate != nil && (c.Limit == result.NoLimit || c.Limit == result.MachineLimit)
	return c, nil
}

// findLimit says why a load did not hold. A saturated machine slows the apiserver, which can keep any subject's
// workers busy, so where both show, either may be the cause.
func findLimit(l result.Load, bound float64, violations int) (limit result.Limit, reason string) {
	late := "some operations never converged, and "
	if l.P99.Median != nil {
		late = "p99 was " + duration(*l.P99.Median) + ", and "
	}
	subject, machine := ptr.Deref(l.SubjectCPU, 0), ptr.Deref(l.MachineCPU, 0)
	busy := "the machine's processors were " + quantity.Share(machine) + " busy"
	switch p99, behind := p99(l), backlog(l); {
	case p99 <= bound:
		return result.SubjectLimit, fmt.Sprintf("it was fast enough, but left violations (%d)", violations)
	case violations == 0 && p99-l.Lag <= bound:
		return result.MachineLimit, late + "the driver's own delay of " + duration(l.Lag) + " covers the excess"
	case subject >= saturated:
		return result.SubjectLimit, late + "it used " + quantity.Share(subject) + " of its processors"
	case machine >= saturated && behind != "":
		return result.UnknownLimit, late + behind + ", but " + busy + " too; a freer machine would tell"
	case machine >= saturated:
		return result.MachineLimit, late + busy
	case behind != "":
		return result.SubjectLimit, late + behind
	case violations > 0:
		return result.SubjectLimit, late + fmt.Sprintf("it left violations (%d)", violations)
	}
	return result.UnknownLimit, late + "nothing that was measured was full; one operation alone may take that long"
}

// backlog describes the sign that work piled up inside the subject, if there is one.
func backlog(l result.Load) string {
	switch {
	case l.Workers != nil && l.Workers.Value >= saturated:
		return fmt.Sprintf("the workers of %s were %s busy", l.Workers.Controller, quantity.Share(l.Workers.Value))
	case l.QueueWait != nil && l.QueueWait.Value >= queuedShare*p99(l):
		return fmt.Sprintf("items waited %s on average in the queue of %s", duration(l.QueueWait.Value), l.QueueWait.Controller)
	}
	return ""
}

// duration writes a time the way a sweep's bound is typed.
func duration(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond).String()
}
