package sweep

import (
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
func capacity(plan result.SweepPlan, side int, points []point) result.Capacity {
	c := result.Capacity{Side: plan.Sides[side], Bound: plan.Bound, Limit: result.NoLimit, Evidence: &result.LimitEvidence{Kind: result.LimitNotReached}}
	for _, point := range points {
		load := point.load(side, plan.Paced)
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
			c.BrokeAt, c.Limit = point.X, result.MachineLimit
			c.Evidence = &result.LimitEvidence{Kind: result.LimitInvalidTrials, Point: i, Detail: finalLag(point.folder)}
		case load == nil:
			c.Evidence = &result.LimitEvidence{Kind: result.LimitNoLatency, Point: i}
		default:
			c.BrokeAt, c.Evidence = point.X, &result.LimitEvidence{Point: i, Backlog: backlog(*load)}
			c.Limit, c.Evidence.Kind = findLimit(*load, c.Bound, point.Violations[side])
		}
		break
	}
	c.AtLeast = c.Rate != nil && (c.Limit == result.NoLimit || c.Limit == result.MachineLimit)
	return c
}

// findLimit says why a load did not hold. A saturated machine slows the apiserver, which can keep any subject's
// workers busy, so where both show, either may be the cause.
func findLimit(l result.Load, bound float64, violations int) (result.Limit, result.LimitEvidenceKind) {
	full := func(share *float64) bool { return share != nil && *share >= saturated }
	switch p99, behind := p99(l), backlog(l) != ""; {
	case p99 <= bound:
		return result.SubjectLimit, result.LimitOnlyViolations
	case violations == 0 && p99-l.Lag <= bound:
		return result.MachineLimit, result.LimitDriverLag
	case full(l.SubjectCPU):
		return result.SubjectLimit, result.LimitSubjectCPU
	case full(l.MachineCPU) && behind:
		return result.UnknownLimit, result.LimitMachineCPU
	case full(l.MachineCPU):
		return result.MachineLimit, result.LimitMachineCPU
	case behind:
		return result.SubjectLimit, result.LimitBacklog
	case violations > 0:
		return result.SubjectLimit, result.LimitViolations
	}
	return result.UnknownLimit, result.LimitUnexplained
}

// backlog returns the sign that work piled up inside the subject, if there is one.
func backlog(l result.Load) result.Backlog {
	switch {
	case l.Workers != nil && l.Workers.Value >= saturated:
		return result.BusyWorkers
	case l.QueueWait != nil && l.QueueWait.Value >= queuedShare*p99(l):
		return result.LongQueueWait
	}
	return ""
}
