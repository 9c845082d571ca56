package wording

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// plainCaveats have one sentence each, in which braces stand for the caveat's fields.
var plainCaveats = map[result.CaveatKind]string{
	result.CaveatOldEtcd: "The trials ran on etcd {detail}. Before 3.6, lists can cost less than on a current cluster, streamed lists can fall back, " +
		"and a watch with no resourceVersion can fail. Name a newer etcd, or none, to get a current one.",
	result.CaveatTrialRepeated:         "Round {round} of {side} was invalid at attempt {attempt}: {detail}. It was run again.",
	result.CaveatTrialLost:             "Round {round} of {side} was invalid at attempt {attempt}: {detail}. It is left out, and no valid trial replaced it.",
	result.CaveatUnsettled:             "{side} did not settle at {phase} in {some trials} ({detail}), so its figures there show work in progress.",
	result.CaveatImportNote:            "{detail}",
	result.CaveatBadWiring:             "The topology map of {side} ignores {file}: {detail}.",
	result.CaveatWiringDiffers:         "The topology map shows the first wiring of {side}, and {file} differs from it.",
	result.CaveatCumulativeAllocations: "heap/allocated counts from each process's start, so it compares only captures taken after the same work.",
	result.CaveatCoarseHeap:            "Heap attribution is coarse: without an attribution trial for every side it rests on about one sample in 512 kB. The totals do not.",
	result.CaveatUnchecked:             "The workload has no rule, so correctness was not checked: a side may be cheaper because it does less.",
	result.CaveatNoHistory:             "A trial has no history, so the sides' end states were not compared, and only written rules were checked.",
	result.CaveatQuick:                 "A quick run has one trial a side, so no budget can fail. Run without --quick for a verdict.",
	result.CaveatUnexplored:            "The search for cases has not ended. Resume the run, or merge its first shard too.",
	result.CaveatNothingGated:          "No row is under a budget, so no cost can fail the gate.",
	result.CaveatNotGated:              "Not gated, because the reference has no figure for it: {patterns}.",
	result.CaveatUnmeasured:            "The gate has a budget for {patterns}, which could not be measured. If the subject cannot serve that figure, leave it out of the budgets in gate.yaml.",
	result.CaveatNeverStarted:          "A controller of {side} never ran, so the comparison says nothing of its work.",
	result.CaveatNotJudged:             "{side} has no valid trial, so it was not judged.",
	result.CaveatPartlyMeasured:        "{metric} at {phase} was measured in only {count} of {side}'s {trials}, which weakens its budget.",
	result.CaveatMisspelt:              "The budget for {metric} matches no row of this run. The nearest are {patterns}.",
	result.CaveatNothingWorks:          "Neither {side} nor the reference does its work under this workload, so equal figures prove nothing.",
	result.CaveatUncompared:            "{side} could not be compared with the reference at {patterns}, because objects were still changing.",
	result.CaveatUnusedAccept:          "Accepted, but not seen in this run: {patterns}.",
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
	case result.CaveatSetAside:
		return SetAside(result.SetAside{Dir: c.File, Why: c.Detail})
	case result.CaveatMissingTrials:
		why := "the run was interrupted, a shard is missing, or trials were invalid or damaged"
		if shard := s.run.Shard; shard.Count > 1 {
			why = fmt.Sprintf("this is shard %d of %d, for `reconbench merge` to join", shard.Index, shard.Count)
		}
		return fmt.Sprintf("%s has %s of the %d planned: %s.", c.Side, prose.Count(c.Trials, "valid trial"), c.Needed, why)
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
	case result.CaveatExpensiveScrapes:
		return fmt.Sprintf("%s serves up to %s metric series (%s), which is expensive to scrape. So it was scraped only as a phase began and ended, "+
			"and heap/allocated, rss/peak and phase/seconds, which include that, get no verdict.",
			c.Side, prose.Format(float64(c.Count), "series"), prose.Format(c.Amount, result.Bytes))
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
	case result.CaveatNewWatch:
		return newWatch(c)
	case result.CaveatCannotFail:
		return fmt.Sprintf("No budget can fail for %s: with %s, none of %s could reach significance. Run at least %d trials a side, or gate fewer rows.",
			c.Side, trials, prose.Count(c.Count, "gated row"), c.Needed)
	case result.CaveatSuspect:
		what := "a " + strings.ReplaceAll(c.Detail, "-", " ")
		if c.Phase != "" {
			what = c.Detail + " objects at " + c.Phase
		}
		return fmt.Sprintf("%s has %s in %d of %s, and the reference in none. More trials would tell whether that is chance.", c.Side, what, c.Count, trials)
	}
	return strings.NewReplacer(
		"{side}", c.Side, "{metric}", c.Metric, "{phase}", c.Phase, "{file}", c.File, "{detail}", c.Detail, "{patterns}", List(c.Patterns),
		"{round}", strconv.Itoa(c.Round), "{attempt}", strconv.Itoa(c.Attempt), "{count}", strconv.Itoa(c.Count), "{trials}", trials, "{some trials}", some,
	).Replace(cmp.Or(plainCaveats[c.Kind], string(c.Kind)))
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
