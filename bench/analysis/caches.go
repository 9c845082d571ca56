package analysis

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/internal/caches"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// leastCacheShare is the share of a difference in memory that a cache's own must reach. It is low because an object
// can take several times more of the heap than it does as JSON.
const leastCacheShare = 0.1

// withCaches puts first, in the cause of a difference in memory, the caches that changed in the same direction.
func (a *analyzer) withCaches(cause *result.Cause, side *side, pair result.Row, difference float64) *result.Cause {
	if pair.Metric != measure.LiveHeap && !measure.IsPeak(pair.Metric) {
		return cause
	}
	before, after := a.cacheContents(a.reference, pair), a.cacheContents(side, pair)
	kinds := sets.New[schema.GroupKind]()
	for _, contents := range slices.Concat(before, after) {
		kinds.Insert(contents.Kinds()...)
	}
	larger := side
	if difference < 0 {
		larger = a.reference
	}
	var found []result.Contributor
	for kind := range kinds {
		if c, steady := cacheChange(kind, before, after); steady && c.Change/difference >= leastCacheShare {
			c.Line = larger.senders.StarterOf(kind)
			found = append(found, c)
		}
	}
	if len(found) == 0 {
		return cause
	}
	slices.SortFunc(found, largestFirst)
	cause = cmp.Or(cause, &result.Cause{})
	cause.Contributors = slices.Concat(found[:min(len(found), topContributors)], cause.Contributors)
	return cause
}

// cacheChange subtracts the medians. A change is steady if the sides' trials do not overlap, and it is more than the
// few bytes by which names and versions differ.
func cacheChange(kind schema.GroupKind, before, after []caches.Contents) (c result.Contributor, steady bool) {
	objectsBefore, bytesBefore := heldOf(kind, before)
	objectsAfter, bytesAfter := heldOf(kind, after)
	if len(bytesBefore) == 0 || len(bytesAfter) == 0 {
		return c, false
	}
	c = result.Contributor{
		By: "cache", Name: kind.Kind, Change: stats.Median(bytesAfter) - stats.Median(bytesBefore),
		Objects: int(math.Round(stats.Median(objectsAfter) - stats.Median(objectsBefore))),
	}
	return c, stats.Disjoint(bytesBefore, bytesAfter) && math.Abs(c.Change) >= measure.FamilyOf(measure.LiveHeap).MinSize.At(stats.Median(bytesBefore))
}

// heldOf has an entry for each trial that can tell.
func heldOf(kind schema.GroupKind, trials []caches.Contents) (objects, sizes []float64) {
	for _, contents := range trials {
		if held, known := contents.Of(kind); known {
			objects, sizes = append(objects, float64(held.Objects)), append(sizes, held.Bytes)
		}
	}
	return objects, sizes
}

// cacheContents returns what each trial's caches held at a row's checkpoint, or for a peak at the checkpoint so far
// with the largest heap.
func (a *analyzer) cacheContents(side *side, pair result.Row) []caches.Contents {
	at := slices.Index(a.summary.Phases, pair.Phase)
	if measure.IsPeak(pair.Metric) {
		var most float64
		for i, phase := range a.summary.Phases[:at+1] {
			if live := measure.Samples(a.trials(), measure.LiveHeap, phase); len(live) > 0 && stats.Mean(live) > most {
				at, most = i, stats.Mean(live)
			}
		}
	}
	reached := lists.Filter(side.records, func(t result.Trial) bool { return at >= 0 && at < len(a.readings[t.Dir].caches) })
	return lists.Map(reached, func(t result.Trial) caches.Contents { return a.readings[t.Dir].caches[at] })
}

// sizeSecrets makes up for a history's lack of the data of Secrets. A foreign one gets the mean size of those in the
// cache at its fullest, which the tap saw.
func (a *analyzer) sizeSecrets() {
	for i, f := range a.summary.Findings {
		if f.Kind != result.FindingUnfilteredCache || f.About != "secrets" || f.Objects == 0 {
			continue
		}
		var fullest caches.Held
		for _, t := range a.folder.Valid(f.Side) {
			for _, contents := range a.readings[t.Dir].caches {
				if held, _ := contents.Of(schema.GroupKind{Kind: "Secret"}); held.Bytes > fullest.Bytes {
					fullest = held
				}
			}
		}
		a.summary.Findings[i].Bytes = max(f.Bytes, float64(f.Objects)*fullest.Bytes/float64(max(1, fullest.Objects)))
	}
}
