package analysis

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// warnOfConfounders warns of each way in which sides differ from the reference in a setting, and of an etcd with which
// the apiserver does not behave as a current cluster's.
func (a *analyzer) warnOfConfounders() {
	reference, known := a.reference.settings(), map[setting]*result.Confounder{}
	for _, side := range a.sides[1:] {
		for i, own := range side.settings() {
			if own.unknown() || reference[i].unknown() || own == reference[i] {
				continue
			}
			if known[own] == nil {
				known[own] = &result.Confounder{Setting: own.name, Reference: reference[i].value, Value: own.value}
				a.warn(result.Caveat{Kind: result.CaveatConfounder, Confounder: known[own]})
			}
			known[own].Sides = append(known[own].Sides, side.Name)
		}
	}
	for _, side := range a.sides {
		if v, err := version.ParseGeneric(side.Versions.Etcd); err == nil && v.LessThan(version.MajorMinor(3, 6)) {
			a.warn(result.Caveat{Kind: result.CaveatOldEtcd, Detail: side.Versions.Etcd})
			return
		}
	}
}

type setting struct {
	name  result.Setting
	value string
}

func (s setting) unknown() bool { return s.value == "" || s.value == "0" }

func (s *side) settings() []setting {
	queue := ""
	for _, t := range s.trials {
		queue = cmp.Or(queue, t.Queue)
	}
	return []setting{
		{result.SettingGo, s.Versions.Go},
		{result.SettingControllerRuntime, s.Versions.ControllerRuntime},
		{result.SettingClientGo, s.Versions.ClientGo},
		{result.SettingAPIServer, s.Versions.APIServer},
		{result.SettingEtcd, s.Versions.Etcd},
		{result.SettingQueue, queue},
		{result.SettingGOMAXPROCS, strconv.Itoa(s.GOMAXPROCS)},
		{result.SettingGOGC, strconv.Itoa(s.GOGC)},
	}
}

// warnOfUnequalLengths finds sides whose trials differ in length, since the longer pays for more background work.
func (a *analyzer) warnOfUnequalLengths() {
	const threshold = 1.2
	reference, measured := a.reference.median(measure.Duration, result.AllPhases)
	lengths := []result.TrialLength{{Side: a.reference.Name, Seconds: reference}}
	for _, side := range a.sides[1:] {
		if own, ok := side.median(measure.Duration, result.AllPhases); ok && max(reference, own) > threshold*min(reference, own) {
			lengths = append(lengths, result.TrialLength{Side: side.Name, Seconds: own})
		}
	}
	a.warnIf(measured && len(lengths) > 1, result.Caveat{Kind: result.CaveatUnequalLengths, Lengths: lengths})
}

// addRunCaveats says what the way in which the run was made leaves open.
func (a *analyzer) addRunCaveats() {
	run, needed := a.folder.Run, a.summary.Assessment.MinTrials
	hasHeap := slices.ContainsFunc(a.summary.Breakdowns, func(b result.Breakdown) bool { return b.Metric == measure.LiveHeap })
	tooFew := func(side *side) bool {
		n := min(len(a.reference.trials), len(side.trials))
		return n > 1 && n < needed
	}
	a.warnIf(hasHeap && run.Imported, result.Caveat{Kind: result.CaveatCumulativeAllocations})
	a.warnIf(hasHeap && !run.Imported && !a.fineHeap && (run.Adaptive == nil || a.hasSomethingToAttribute()), result.Caveat{Kind: result.CaveatCoarseHeap})
	a.warnIf(!run.Checked() && !run.Imported, result.Caveat{Kind: result.CaveatUnchecked})
	a.warnIf(a.lacksHistory, result.Caveat{Kind: result.CaveatNoHistory})
	a.warnIf(run.Adaptive != nil && run.Adaptive.Ended != result.EndedKnown, result.Caveat{Kind: result.CaveatCutShort})
	a.warnIf(len(run.Resumed) > 0, result.Caveat{Kind: result.CaveatResumed, Count: len(run.Resumed)})
	a.warnIf(slices.ContainsFunc(a.sides[1:], tooFew), result.Caveat{Kind: result.CaveatFewTrials, Needed: needed})
}
