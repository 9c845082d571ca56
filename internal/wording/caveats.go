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
	result.CaveatPendingRequeues: "{side} asks {times} a trial to be called again after a time. What falls due after the trial is not measured, however often it would repeat. " +
		"To see it, give the workload a longer wait or linger.",
	result.CaveatExpensiveScrapes: "{side} serves up to {number} metric series ({bytes}), which is expensive to scrape. So it was scraped only as a phase began and ended, " +
		"and heap/allocated, rss/peak and phase/seconds, which include that, get no verdict.",
	result.CaveatTimedOut:              "{operations} of {side} timed out over {trials}. A percentile that falls on one of them has no figure.",
	result.CaveatStolenCPU:             "{side} lost up to {share} of the CPU time to the machine's host in {some trials}, which makes timings noisy.",
	result.CaveatSampledHeap:           "The live heap of {side}, {bytes}, is an estimate: a heap profile of it has a sampling error of ±{margin} at 95% confidence.",
	result.CaveatCannotFail:            "No budget can fail for {side}: with {trials}, none of {rows} could reach significance. Run at least {needed} trials a side, or gate fewer rows.",
	result.CaveatTrialRepeated:         "Round {round} of {side} was invalid at attempt {attempt}: {detail}. It was run again.",
	result.CaveatTrialLost:             "Round {round} of {side} was invalid at attempt {attempt}: {detail}. It is left out, and no valid trial replaced it.",
	result.CaveatUnsettled:             "{side} did not settle at {phase} in {some trials} ({detail}), so its figures there show work in progress.",
	result.CaveatImportNote:            "{detail}",
	result.CaveatBadWiring:             "The topology map of {side} ignores {file}: {detail}.",
	result.CaveatWiringDiffers:         "The topology map shows the first wiring of {side}, and {file} differs from it.",
	result.CaveatCumulativeAllocations: "heap/allocated counts from each process's start, so it compares only captures taken after the same work.",
	result.CaveatCoarseHeap:            "Heap attribution is coarse: without an attribution trial for every side it rests on about one sample in 512 kB. The totals do not.",
	result.CaveatMissingSource:         "{side} has no {source} in {some trials}, so {metric} is not measured there.",
	result.CaveatResumed:               "The run was resumed {times}, so the machine may not have been in one state for all its trials.",
	result.CaveatFewTrials:             "With fewer than {needed} {trial}s a side, even a clear change in one headline figure may not reach significance.",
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

	result.SweepUnfinished:     "The sweep did not finish {at}. 'reconbench sweep --resume' with its folder completes it.",
	result.SweepLagged:         "The machine could not keep to the plan at {at}, so that point has no values: {detail}.",
	result.SweepSingleTrial:    "With one trial a point, or one timed trial, noise cannot be told from a bend, and an interval rests only on the scatter about its line.",
	result.SweepProgramChanged: "A side's program was not the same at every point, so a slope may come from that change.",
	result.SweepUnknownMetric:  "No trial has the metric {metric}: check its name against a point's summary.json.",
	result.SweepHeldAbove:      "{side} held the bound at {at}, above a rate at which it did not, so its capacity is uncertain.",
	result.SweepShortLoad:      "At {at} the load on {side} lasted {seconds}, less than the bound, so it shows a burst absorbed and not a rate sustained: plan more operations.",
	result.SweepNoSizing:       "There is no sizing, because the number of objects does not rise with {key} at the points that finished.",
	result.SweepPointWarning:   "At {at}: {detail}",
}

// fill makes a sentence of a plain caveat. more has further names in braces, each followed by its text.
func fill(c result.Caveat, more ...string) string {
	return strings.NewReplacer(append(more,
		"{side}", c.Side, "{metric}", c.Metric, "{phase}", c.Phase, "{file}", c.File, "{detail}", c.Detail, "{patterns}", List(c.Patterns),
		"{round}", strconv.Itoa(c.Round), "{attempt}", strconv.Itoa(c.Attempt), "{count}", strconv.Itoa(c.Count), "{needed}", strconv.Itoa(c.Needed),
	)...).Replace(cmp.Or(plainCaveats[c.Kind], string(c.Kind)))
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
	case result.CaveatNeverConverges:
		return neverConverges(c)
	case result.CaveatNoApplication:
		return fmt.Sprintf("%s waits for its real application in %s: it %s, and no container runs here. %s", c.Side, some, reachesIn(c.Request), notItsFault)
	case result.CaveatLoopbackEndpoints:
		return fmt.Sprintf("%s could not %s in %s: Pods' addresses are on loopback here, which the apiserver refuses in endpoints. %s",
			c.Side, Request(*c.Request), some, notItsFault)
	case result.CaveatUnequalLengths:
		lengths := lists.Map(c.Lengths, func(l result.TrialLength) string { return prose.Format(l.Seconds, result.Seconds) + " on " + l.Side })
		return "A trial lasts " + List(lengths) + ". A longer one pays for more background work and scrapes, in requests, CPU time and allocations."
	case result.CaveatCutShort:
		return "The rounds were " + Rounds(s.run) + "."
	case result.CaveatNewWatch:
		return newWatch(c)
	case result.CaveatSuspect:
		what := "a " + strings.ReplaceAll(c.Detail, "-", " ")
		if c.Phase != "" {
			what = c.Detail + " objects at " + c.Phase
		}
		return fmt.Sprintf("%s has %s in %d of %s, and the reference in none. More trials would tell whether that is chance.", c.Side, what, c.Count, trials)
	}
	return fill(c, "{trial}", TrialNoun(s.run), "{trials}", trials, "{some trials}", some, "{times}", prose.Count(c.Count, "time"), "{source}", sourceNames[c.Metric],
		"{operations}", prose.Count(c.Count, "operation"), "{rows}", prose.Count(c.Count, "gated row"), "{number}", prose.Format(float64(c.Count), ""),
		"{share}", quantity.Share(c.Amount), "{bytes}", prose.Format(c.Amount, result.Bytes), "{margin}", prose.Format(c.Margin, result.Bytes))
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

func reachesIn(r *result.Obstacle) string {
	if r.Dialed != "" {
		return "dialled " + r.Dialed
	}
	return "asked to " + Request(*r)
}

func newWatch(c result.Caveat) string {
	text := fmt.Sprintf("%s now watches %s. A watch costs a list at start-up, a cache and goroutines", c.Side, List(c.Patterns))
	if c.Amount > 0 {
		text += fmt.Sprintf(": %s more of them serve watches here", prose.Number(c.Amount))
	}
	return text + "."
}

const notItsFault = "It is measured up to that point, and errors, time-outs and violations that follow from it are not its fault."
