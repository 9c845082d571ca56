package wording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

type sweep struct{ *result.Sweep }

// Sweep returns a copy of in that has its warnings, and the reason for each capacity's limit.
func Sweep(in *result.Sweep) *result.Sweep {
	s := sweep{new(*in)}
	if s.Warnings == nil {
		s.Warnings = lists.Map(s.Caveats, s.caveat)
	}
	s.Capacities = slices.Clone(s.Capacities)
	for side, c := range s.Capacities {
		if c.Reason == "" && c.Evidence != nil {
			s.Capacities[side].Reason = s.limit(side, *c.Evidence)
		}
	}
	return s.Sweep
}

// at names points, as in "rate=10, 20".
func (s sweep) at(values ...string) string { return s.Key + "=" + strings.Join(values, ", ") }

func (s sweep) caveat(c result.Caveat) string {
	return fill(c, "{at}", s.at(c.Points...), "{key}", s.Key, "{seconds}", duration(c.Seconds))
}

func (s sweep) limit(side int, e result.LimitEvidence) string {
	point, load := s.Points[e.Point], s.Capacities[side].Loads[e.Point]
	late := func(why string) string {
		if load.P99.Median == nil {
			return "some operations never converged, and " + why
		}
		return fmt.Sprintf("p99 was %s, and %s", duration(*load.P99.Median), why)
	}
	switch e.Kind {
	case result.LimitNotReached:
		return "no point broke the bound"
	case result.LimitInvalidTrials:
		return "its trials were invalid: " + e.Detail
	case result.LimitNoLatency:
		return "no latency was measured at " + s.at(point.Value)
	case result.LimitOnlyViolations:
		return fmt.Sprintf("it was fast enough, but left violations (%d)", point.Violations[side])
	case result.LimitDriverLag:
		return late(fmt.Sprintf("the driver's own delay of %s covers the excess", duration(load.Lag)))
	case result.LimitSubjectCPU:
		return late(fmt.Sprintf("it used %s of its processors", quantity.Share(*load.SubjectCPU)))
	case result.LimitMachineCPU:
		busy := fmt.Sprintf("the machine's processors were %s busy", quantity.Share(*load.MachineCPU))
		if e.Backlog != "" {
			return late(fmt.Sprintf("%s, but %s too; a freer machine would tell", backlog(e.Backlog, load), busy))
		}
		return late(busy)
	case result.LimitBacklog:
		return late(backlog(e.Backlog, load))
	case result.LimitViolations:
		return late(fmt.Sprintf("it left violations (%d)", point.Violations[side]))
	case result.LimitUnexplained:
		return late("nothing that was measured was full; one operation alone may take that long")
	}
	return string(e.Kind)
}

func backlog(sign result.Backlog, l *result.Load) string {
	if sign == result.BusyWorkers {
		return fmt.Sprintf("the workers of %s were %s busy", l.Workers.Controller, quantity.Share(l.Workers.Value))
	}
	return fmt.Sprintf("items waited %s on average in the queue of %s", duration(l.QueueWait.Value), l.QueueWait.Controller)
}

// duration writes a time the way a sweep's bound is typed.
func duration(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond).String()
}
