package analysis

import (
	"cmp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

func (a *analyzer) warn(c result.Caveat) { a.summary.Caveats = append(a.summary.Caveats, c) }

func (a *analyzer) warnIf(holds bool, c result.Caveat) {
	if holds {
		a.warn(c)
	}
}

// addCaveats adds what limits the trust in each side's figures.
func (a *analyzer) addCaveats() {
	for _, s := range a.folder.SetAside {
		a.warn(result.Caveat{Kind: result.CaveatSetAside, File: s.Dir, Detail: s.Why})
	}
	a.warnOfConfounders()
	checks := []func(*side) []result.Caveat{
		a.missingTrials, (*side).clusterLimits, a.unsettledPhases, a.neverConverges, timeouts, pendingRequeues, a.missingSources, a.expensiveScrapes, stolenCPU,
	}
	if a.folder.Run.Imported {
		checks = []func(*side) []result.Caveat{importCaveats, a.missingSources}
	}
	for _, check := range checks {
		for _, side := range a.sides {
			for _, c := range check(side) {
				c.Side, c.Trials = side.Name, len(side.trials)
				a.warn(c)
			}
		}
	}
	a.warnOfUnequalLengths()
}

// counted keeps the caveats that have a count.
func counted(caveats ...result.Caveat) []result.Caveat {
	return lists.Filter(caveats, func(c result.Caveat) bool { return c.Count > 0 })
}

func (a *analyzer) missingTrials(side *side) (caveats []result.Caveat) {
	for _, t := range lists.Filter(side.attempts, func(t result.Trial) bool { return !t.Conclusive() && !t.Attribution }) {
		kind := result.CaveatTrialLost
		if slices.ContainsFunc(side.records, func(valid result.Trial) bool { return valid.Round == t.Round }) {
			kind = result.CaveatTrialRepeated
		}
		if kind == result.CaveatTrialLost || !t.Disturbed {
			caveats = append(caveats, result.Caveat{Kind: kind, Round: t.Round, Attempt: max(1, t.Attempt), Detail: t.Invalid})
		}
	}
	if planned := a.folder.Run.Trials; len(side.trials)+len(side.runaways) < planned {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatMissingTrials, Needed: planned})
	}
	return caveats
}

// clusterLimits finds where a side needed more than a cluster with no containers can give.
func (s *side) clusterLimits() []result.Caveat {
	met := func(cause result.ObstacleCause, kind result.CaveatKind) result.Caveat {
		c := result.Caveat{Kind: kind}
		for _, t := range s.records {
			if i := slices.IndexFunc(t.Obstacles, func(o result.Obstacle) bool { return o.Cause == cause }); i >= 0 {
				c.Count, c.Request = c.Count+1, cmp.Or(c.Request, &t.Obstacles[i])
			}
		}
		return c
	}
	return counted(met(result.NoContainer, result.CaveatNoApplication), met(result.LoopbackAddress, result.CaveatLoopbackEndpoints))
}

func (a *analyzer) unsettledPhases(side *side) (caveats []result.Caveat) {
	for _, phase := range a.summary.Phases {
		c := result.Caveat{Kind: result.CaveatUnsettled, Phase: phase}
		for _, t := range side.records {
			for _, p := range lists.Filter(t.Phases, func(p result.Phase) bool { return p.Name == phase && len(p.Outstanding) > 0 }) {
				c.Count, c.Detail = c.Count+1, cmp.Or(c.Detail, p.Outstanding[0])
			}
		}
		caveats = append(caveats, c)
	}
	return counted(caveats...)
}

// unconverged returns the trials that leave most operations unfinished, if most trials do.
func (s *side) unconverged() []result.Trial {
	stuck := lists.Filter(s.records, result.Trial.Unconverged)
	if 2*len(stuck) <= len(s.records) {
		return nil
	}
	return stuck
}

func (a *analyzer) neverConverges(side *side) []result.Caveat {
	c := result.Caveat{Kind: result.CaveatNeverConverges}
	expected := map[string]int{}
	for _, t := range side.unconverged() {
		if c.Count++; c.Count == 1 {
			c.Error = cmp.Or(symptom.CommonErrors(a.log(t), 1)...)
		}
		for _, p := range t.Phases {
			for _, v := range p.Violations {
				if expected[v.Expected]++; expected[v.Expected] > expected[c.Detail] {
					c.Detail = v.Expected
				}
			}
		}
	}
	return counted(c)
}

func timeouts(side *side) []result.Caveat {
	timedOut := measure.Samples(side.trials, measure.TimedOut, result.AllPhases)
	c := result.Caveat{Kind: result.CaveatTimedOut, Count: lists.Sum(timedOut, func(n float64) int { return int(n) })}
	return counted(c)
}

// pendingRequeues finds a side that asks to be called again after a time, and is not seen to poll.
func pendingRequeues(side *side) []result.Caveat {
	reconciles := measure.Samples(side.trials, measure.Reconciles, result.AllPhases)
	if len(reconciles) == 0 || slices.Min(reconciles) == 0 ||
		2*side.trialsWith(result.FindingPolling, true) >= len(side.trials) || side.trialsWith(result.FindingHotLoop, false) > 0 {
		return nil
	}
	deferred := lists.Map(side.trials, func(t *measure.Trial) float64 { return t.Inventory.Deferred })
	count := stats.Median(deferred)
	// A few are more likely short waits that ended within the trial.
	if count < float64(side.objects())/4 {
		return nil
	}
	return counted(result.Caveat{Kind: result.CaveatPendingRequeues, Count: int(count), Amount: min(1, count/stats.Median(reconciles))})
}

// missingSources finds what a side's trials lack, at any phase where the subject was up. One metric stands for each source.
func (a *analyzer) missingSources(side *side) (caveats []result.Caveat) {
	metrics := []string{measure.Goroutines, measure.LiveHeap, measure.Reconciles, measure.Allocated, measure.Requests}
	if a.folder.Run.Imported {
		metrics = lists.Filter(metrics[:2], func(metric string) bool { return len(measure.Samples(a.trials(), metric, importedPhase)) > 0 })
	}
	for _, metric := range metrics {
		lacking := lists.Filter(side.trials, func(t *measure.Trial) bool {
			return slices.ContainsFunc(t.Record.Phases, func(p result.Phase) bool { _, ok := t.Value(metric, p.Name); return !ok && !p.Down })
		})
		caveats = append(caveats, result.Caveat{Kind: result.CaveatMissingSource, Metric: metric, Count: len(lacking)})
	}
	return counted(caveats...)
}

func (a *analyzer) expensiveScrapes(side *side) []result.Caveat {
	c := result.Caveat{Kind: result.CaveatExpensiveScrapes, Metric: measure.PageBytes}
	for _, t := range lists.Filter(side.trials, judge.ExpensiveToScrape) {
		c.Count = max(c.Count, t.MostSeries)
		for _, phase := range a.summary.Phases {
			size, _ := t.Value(measure.PageBytes, phase)
			c.Amount = max(c.Amount, size)
		}
	}
	return counted(c)
}

// stolenCPU finds trials during which a virtual machine's host gave its CPUs to others.
func stolenCPU(side *side) []result.Caveat {
	const threshold = 0.05
	c := result.Caveat{Kind: result.CaveatStolenCPU}
	for _, t := range side.records {
		if t.Stolen > threshold {
			c.Count, c.Amount = c.Count+1, max(c.Amount, t.Stolen)
		}
	}
	return counted(c)
}

// heapError is the typical sampling error of one of a side's imported heap profiles.
func heapError(side *side) float64 {
	sampled := lists.Filter(side.trials, func(t *measure.Trial) bool { return t.HeapError > 0 })
	if len(sampled) == 0 {
		return 0
	}
	return stats.Median(lists.Map(sampled, func(t *measure.Trial) float64 { return t.HeapError }))
}

func importCaveats(side *side) (caveats []result.Caveat) {
	for _, t := range side.trials {
		for _, note := range t.Notes {
			caveats = append(caveats, result.Caveat{Kind: result.CaveatImportNote, Detail: note})
		}
	}
	if margin := heapError(side); margin > 0 {
		live, _ := side.median(measure.LiveHeap, importedPhase)
		caveats = append(caveats, result.Caveat{Kind: result.CaveatSampledHeap, Metric: measure.LiveHeap, Amount: live, Margin: margin})
	}
	return caveats
}
