package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

func (a *analyzer) caveats() []result.Caveat {
	caveats := slices.Concat(a.setAside(), a.confounders(), a.oldEtcd())
	checks := []func(*side) []result.Caveat{a.missingTrials, metLimits, a.unsettledPhases, a.neverConverges, timeouts, pendingRequeues, a.missingSources, a.dearScrapes, stolenCPU}
	if a.folder.Run.Imported {
		checks = []func(*side) []result.Caveat{importCaveats, a.missingSources}
	}
	for _, check := range checks {
		for _, side := range a.sides {
			for _, c := range check(side) {
				c.Side, c.Trials = side.Name, len(side.trials)
				caveats = append(caveats, c)
			}
		}
	}
	return append(caveats, a.unequalLengths()...)
}

func (a *analyzer) setAside() (caveats []result.Caveat) {
	for _, s := range a.folder.SetAside {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatSetAside, File: s.Dir, Detail: s.Why})
	}
	return caveats
}

func (a *analyzer) missingTrials(side *side) []result.Caveat {
	var caveats []result.Caveat
	for _, t := range a.folder.Trials {
		if t.Side != side.Name || t.Conclusive() || t.Attribution {
			continue
		}
		kind := result.CaveatTrialLost
		if slices.ContainsFunc(side.trials, func(valid *measure.Trial) bool { return valid.Record.Round == t.Round }) {
			kind = result.CaveatTrialRepeated
		}
		if kind == result.CaveatTrialLost || !t.Disturbed {
			caveats = append(caveats, result.Caveat{Kind: kind, Round: t.Round, Attempt: max(1, t.Attempt), Detail: t.Invalid})
		}
	}
	if planned := a.folder.Run.Trials; len(side.trials)+side.runaways() < planned {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatMissingTrials, Needed: planned})
	}
	return caveats
}

func (a *analyzer) unsettledPhases(side *side) []result.Caveat {
	var caveats []result.Caveat
	for _, phase := range a.summary.Phases {
		var outstanding []string
		for _, t := range side.trials {
			for _, p := range t.Record.Phases {
				if p.Name == phase && len(p.Outstanding) > 0 {
					outstanding = append(outstanding, p.Outstanding[0])
				}
			}
		}
		if len(outstanding) > 0 {
			caveats = append(caveats, result.Caveat{Kind: result.CaveatUnsettled, Phase: phase, Count: len(outstanding), Detail: outstanding[0]})
		}
	}
	return caveats
}

func timeouts(side *side) []result.Caveat {
	var total float64
	for _, n := range measure.Samples(side.trials, measure.TimedOut, result.AllPhases) {
		total += n
	}
	if total == 0 {
		return nil
	}
	return []result.Caveat{{Kind: result.CaveatTimedOut, Count: int(total)}}
}

// missingSources finds what a side's trials lack, at any phase where the subject was up. One metric stands for each source.
func (a *analyzer) missingSources(side *side) []result.Caveat {
	metrics := []string{measure.Goroutines, measure.LiveHeap, measure.Reconciles, measure.Allocated, measure.Requests}
	if a.folder.Run.Imported {
		metrics = slices.DeleteFunc([]string{measure.Goroutines, measure.LiveHeap}, func(metric string) bool {
			return len(measure.Samples(a.trials(), metric, importedPhase)) == 0
		})
	}
	var caveats []result.Caveat
	for _, metric := range metrics {
		lacking := 0
		for _, t := range side.trials {
			if slices.ContainsFunc(t.Record.Phases, func(p result.Phase) bool { _, ok := t.Value(metric, p.Name); return !ok && !p.Down }) {
				lacking++
			}
		}
		if lacking > 0 {
			caveats = append(caveats, result.Caveat{Kind: result.CaveatMissingSource, Metric: metric, Count: lacking})
		}
	}
	return caveats
}

func (a *analyzer) dearScrapes(side *side) []result.Caveat {
	if !slices.ContainsFunc(side.trials, judge.DearToScrape) {
		return nil
	}
	c := result.Caveat{Kind: result.CaveatDearScrapes, Metric: measure.PageBytes}
	for _, t := range side.trials {
		c.Count = max(c.Count, t.MostSeries)
		for _, phase := range a.summary.Phases {
			size, _ := t.Value(measure.PageBytes, phase)
			c.Amount = max(c.Amount, size)
		}
	}
	return []result.Caveat{c}
}

// heapError is the typical sampling error of one of a side's imported heap profiles.
func heapError(side *side) float64 {
	var margins []float64
	for _, t := range side.trials {
		if t.HeapError > 0 {
			margins = append(margins, t.HeapError)
		}
	}
	if len(margins) == 0 {
		return 0
	}
	return stats.Median(margins)
}

func importCaveats(side *side) []result.Caveat {
	var caveats []result.Caveat
	for _, t := range side.trials {
		for _, note := range t.Notes {
			caveats = append(caveats, result.Caveat{Kind: result.CaveatImportNote, Detail: note})
		}
	}
	if margin := heapError(side); margin > 0 {
		live := stats.Median(measure.Samples(side.trials, measure.LiveHeap, importedPhase))
		caveats = append(caveats, result.Caveat{Kind: result.CaveatSampledHeap, Metric: measure.LiveHeap, Amount: live, Margin: margin})
	}
	return caveats
}

func (a *analyzer) runCaveats() []result.Caveat {
	var caveats []result.Caveat
	run := a.folder.Run
	hasHeap := slices.ContainsFunc(a.summary.Breakdowns, func(b result.Breakdown) bool { return b.Metric == measure.LiveHeap })
	switch {
	case run.Imported && hasHeap:
		caveats = append(caveats, result.Caveat{Kind: result.CaveatCumulativeAllocations})
	case hasHeap && !a.fineHeap && (run.Adaptive == nil || a.hasSomethingToAttribute()):
		caveats = append(caveats, result.Caveat{Kind: result.CaveatCoarseHeap})
	}
	if !run.Checked() && !run.Imported {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatUnchecked})
	}
	if a.lacksHistory {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatNoHistory})
	}
	if adaptive := run.Adaptive; adaptive != nil && adaptive.Ended != result.EndedKnown {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatCutShort})
	}
	if n := len(run.Resumed); n > 0 {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatResumed, Count: n})
	}
	needed := a.design.MinTrials(len(a.headlines))
	for _, side := range a.sides[1:] {
		if n := min(len(a.sides[0].trials), len(side.trials)); n > 1 && n < needed {
			return append(caveats, result.Caveat{Kind: result.CaveatFewTrials, Needed: needed})
		}
	}
	return caveats
}
