package wording

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// fixedCaveats are those that are always put the same way.
var fixedCaveats = map[result.CaveatKind]string{
	result.CaveatCumulativeAllocations: "heap/allocated counts from each process's start, so it compares only captures taken after the same work.",
	result.CaveatCoarseHeap:            "Heap attribution is coarse: without an attribution trial for every side it rests on about one sample in 512 kB. The totals do not.",
	result.CaveatUnchecked:             "The workload has no rule, so correctness was not checked: a side may be cheaper because it does less.",
	result.CaveatNoHistory:             "A trial has no history, so the sides' end states were not compared, and only written rules were checked.",
	result.CaveatQuick:                 "A quick run has one trial a side, so no budget can fail. Run without --quick for a verdict.",
	result.CaveatUnexplored:            "The search for cases has not ended. Resume the run, or merge its first shard too.",
	result.CaveatNothingGated:          "No row is under a budget, so no cost can fail the gate.",
}

func (s summary) caveat(c result.Caveat) string {
	if f := c.Confounder; f != nil {
		return fmt.Sprintf("Confounder: %s differs from %s in %s (%s and %s), which may cause differences of its own.",
			s.Sides[0], s.sideList(f.Sides), settingNames[f.Setting], f.Reference, f.Value)
	}
	trials, some := prose.Count(c.Trials, TrialNoun(s.run)), share(c.Count, c.Trials, TrialNoun(s.run))
	switch c.Kind {
	case result.CaveatUnreached:
		if c.Amount > 0 {
			return fmt.Sprintf("The gate asks for %s of the changed statements to run.", quantity.Exact(c.Amount))
		}
		return "None of the changed code ran. Extend the workload so that it does, or put reach: none in the gate file."
	case result.CaveatOldEtcd:
		return "The trials ran on etcd " + c.Detail + ". Before 3.6, lists can cost less than on a current cluster, streamed lists can fall back, " +
			"and a watch with no resourceVersion can fail. Name a newer etcd, or none, to get a current one."
	case result.CaveatTrialRepeated:
		return invalidTrial(c) + " It was run again."
	case result.CaveatTrialLost:
		return invalidTrial(c) + " It is left out, and no valid trial replaced it."
	case result.CaveatSetAside:
		return SetAside(result.SetAside{Dir: c.File, Why: c.Detail})
	case result.CaveatMissingTrials:
		why := "the run was interrupted, a shard is missing, or trials were invalid or damaged"
		if shard := s.run.Shard; shard.Count > 1 {
			why = fmt.Sprintf("this is shard %d of %d, for `reconbench merge` to join", shard.Index, shard.Count)
		}
		return fmt.Sprintf("%s has %s of the %d planned: %s.", c.Side, prose.Count(c.Trials, "valid trial"), c.Needed, why)
	case result.CaveatUnsettled:
		return fmt.Sprintf("%s did not settle at %s in %s (%s), so its figures there show work in progress.", c.Side, c.Phase, some, c.Detail)
	case result.CaveatTimedOut:
		return fmt.Sprintf("%s of %s timed out over %s. A percentile that falls on one of them has no figure.",
			prose.Count(c.Count, "operation"), c.Side, trials)
	case result.CaveatNeverConverges:
		return neverConverges(c)
	case result.CaveatPendingRequeues:
		return fmt.Sprintf("%s asks %s a trial to be called again after a time. What falls due after the trial is not measured, however often it would repeat. "+
			"To see it, give the workload a longer wait or linger.", c.Side, prose.Count(c.Count, "time"))
	case result.CaveatMissingSource:
		return fmt.Sprintf("%s has no %s in %s, so %s is not measured there.", c.Side, sourceNames[c.Metric], some, c.Metric)
	case result.CaveatNoApplication:
		return noApplication(c)
	case result.CaveatLoopbackEndpoints:
		return loopbackEndpoints(c)
	case result.CaveatStolenCPU:
		return fmt.Sprintf("%s lost up to %s of the CPU time to the machine's host in %s, which makes timings noisy.", c.Side, quantity.Share(c.Amount), some)
	case result.CaveatDearScrapes:
		return fmt.Sprintf("%s serves up to %s metric series (%s), which is expensive to scrape. So it was scraped only as a phase began and ended, "+
			"and heap/allocated, rss/peak and phase/seconds, which include that, get no verdict.",
			c.Side, prose.Format(float64(c.Count), "series"), prose.Format(c.Amount, result.Bytes))
	case result.CaveatImportNote:
		return c.Detail
	case result.CaveatSampledHeap:
		return fmt.Sprintf("The live heap of %s, %s, is an estimate: a heap profile of it has a sampling error of ±%s at 95%% confidence.",
			c.Side, prose.Format(c.Amount, result.Bytes), prose.Format(c.Margin, result.Bytes))
	case result.CaveatUnequalLengths:
		lengths := lists.Map(c.Lengths, func(l result.TrialLength) string { return prose.Format(l.Seconds, result.Seconds) + " on " + l.Side })
		return "A trial lasts " + List(lengths) + ". A longer one pays for more background work and scrapes, in requests, CPU time and allocations."
	case result.CaveatResumed:
		return fmt.Sprintf("The run was resumed %s, so the machine may not have been in one state for all its trials.", prose.Count(c.Count, "time"))
	case result.CaveatCutShort:
		return "The rounds were " + Rounds(s.run) + "."
	case result.CaveatFewTrials:
		return fmt.Sprintf("With fewer than %d %ss a side, even a clear change in one headline figure may not reach significance.", c.Needed, TrialNoun(s.run))
	case result.CaveatBadWiring:
		return fmt.Sprintf("The topology map of %s ignores %s: %s.", c.Side, c.File, c.Detail)
	case result.CaveatWiringDiffers:
		return fmt.Sprintf("The topology map shows the first wiring of %s, and %s differs from it.", c.Side, c.File)
	}
	return gateCaveat(c, trials)
}

func gateCaveat(c result.Caveat, trials string) string {
	switch c.Kind {
	case result.CaveatNotGated:
		return "Not gated, because the reference has no figure for it: " + List(c.Patterns) + "."
	case result.CaveatUnmeasured:
		return "The gate has a budget for " + List(c.Patterns) + ", which could not be measured. If the subject cannot serve that figure, leave it out of the budgets in gate.yaml."
	case result.CaveatNeverStarted:
		return "A controller of " + c.Side + " never ran, so the comparison says nothing of its work."
	case result.CaveatNewWatch:
		return newWatch(c)
	case result.CaveatNotJudged:
		return c.Side + " has no valid trial, so it was not judged."
	case result.CaveatPartlyMeasured:
		return fmt.Sprintf("%s at %s was measured in only %d of %s's %s, which weakens its budget.", c.Metric, c.Phase, c.Count, c.Side, trials)
	case result.CaveatCannotFail:
		return fmt.Sprintf("No budget can fail for %s: with %s, none of %s could reach significance. Run at least %d trials a side, or gate fewer rows.",
			c.Side, trials, prose.Count(c.Count, "gated row"), c.Needed)
	case result.CaveatMisspelt:
		return fmt.Sprintf("The budget for %s matches no row of this run. The nearest are %s.", c.Metric, List(c.Patterns))
	case result.CaveatNothingWorks:
		return fmt.Sprintf("Neither %s nor the reference does its work under this workload, so equal figures prove nothing.", c.Side)
	case result.CaveatSuspect:
		what := "a " + strings.ReplaceAll(c.Detail, "-", " ")
		if c.Phase != "" {
			what = c.Detail + " objects at " + c.Phase
		}
		return fmt.Sprintf("%s has %s in %d of %s, and the reference in none. More trials would tell whether that is chance.", c.Side, what, c.Count, trials)
	case result.CaveatUncompared:
		return fmt.Sprintf("%s could not be compared with the reference at %s, because objects were still changing.", c.Side, List(c.Patterns))
	case result.CaveatUnusedAccept:
		return "Accepted, but not seen in this run: " + List(c.Patterns) + "."
	}
	return cmp.Or(fixedCaveats[c.Kind], string(c.Kind))
}

func neverConverges(c result.Caveat) string {
	sentence := fmt.Sprintf("%s does not converge: most operations timed out in %s.", c.Side, share(c.Count, c.Trials, "trial"))
	if c.Detail != "" {
		sentence += " The expectation that fails most is: " + c.Detail + "."
	}
	if c.Error != "" {
		return sentence + " The likely cause is its commonest error: " + c.Error + "."
	}
	return sentence + " It logs no error, so check that the workload's rules are right, and that it has what its objects refer to."
}

func invalidTrial(c result.Caveat) string {
	return fmt.Sprintf("Round %d of %s was invalid at attempt %d: %s.", c.Round, c.Side, c.Attempt, c.Detail)
}

// SetAside says that a folder among the trials does not count.
func SetAside(s result.SetAside) string {
	return fmt.Sprintf("%s is set aside: %s. If that leaves a trial missing, `--resume` runs it again.", s.Dir, s.Why)
}

func noApplication(c result.Caveat) string {
	sign := "tried to reach it"
	if r := c.Request; r != nil && r.Dialed != "" {
		sign = "dialled " + r.Dialed
	} else if r != nil {
		sign = "asked to " + Request(*r)
	}
	return fmt.Sprintf("%s waits for its real application in %s: it %s, and no container runs here. %s",
		c.Side, share(c.Count, c.Trials, "trial"), sign, notItsFault)
}

func loopbackEndpoints(c result.Caveat) string {
	what := "store endpoints"
	if c.Request != nil {
		what = Request(*c.Request)
	}
	return fmt.Sprintf("%s could not %s in %s: Pods' addresses are on loopback here, which the apiserver refuses in endpoints. %s",
		c.Side, what, share(c.Count, c.Trials, "trial"), notItsFault)
}

func newWatch(c result.Caveat) string {
	text := fmt.Sprintf("%s now watches %s. A watch costs a list at start-up, a cache and goroutines", c.Side, List(c.Patterns))
	if c.Amount > 0 {
		text += fmt.Sprintf(": %s more of them serve watches here", prose.Number(c.Amount))
	}
	return text + "."
}

const notItsFault = "It is measured up to that point, and errors, time-outs and violations that follow from it are not its fault."
