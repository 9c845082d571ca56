package learn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

const (
	replicas = " stale Deployment spec.replicas"
	config   = " stale Deployment metadata.annotations[example.com/config]"
)

func compare(reference, side operator) learn.Found {
	return learn.Compare(reference.trials(1, 3), side.trials(2, 3), "base")
}

var _ = Describe("a side against the reference", func() {
	DescribeTable("has violations", func(side operator, want map[string]int) {
		Expect(tally(compare(operator{}, side))).To(Equal(want))
	},
		Entry("if it ignores updates", operator{ignoresUpdates: true}, map[string]int{"grow" + replicas: 2, "grow" + config: 2}),
		Entry("if it follows them one way", operator{neverShrinks: true}, map[string]int{"shrink" + replicas: 2, "shrink" + config: 2, "drift" + replicas: 2}),
		Entry("if a hash stands still", operator{hashStands: true}, map[string]int{"grow" + config: 2}),
		Entry("if it restores no child", operator{neverRestores: true}, map[string]int{"drift missing Deployment": 2}),
		Entry("if it leaves an edit, though the child is made again", operator{keepsEdits: true}, map[string]int{"drift" + replicas: 1, "drift" + config: 1}),
		Entry("but not for what it has yet to come to in its queue", operator{keepsEdits: true, neverRestores: true, lagsAt: "drift"}, map[string]int{}),
		Entry("if children outlive their parents", operator{ownsNothing: true}, map[string]int{"drain leaked Deployment": widgets}),
	)

	It("is stale if it drops updates in some trials, though the reference loses one now and then", func() {
		side := slices.Concat(operator{ignoresUpdates: true, updatesAll: true}.trials(3, 3), operator{updatesAll: true}.trials(4, 3))
		reference := slices.Concat(operator{updatesAll: true}.trials(1, 5), operator{updatesAll: true, losesOne: true}.trials(2, 1))
		Expect(tally(learn.Compare(reference, side, "base"))).To(HaveKeyWithValue("grow"+replicas, 4))
	})

	It("gives both values of a stale field", func() {
		Expect(compare(operator{}, operator{ignoresUpdates: true}).Violations[2]).To(ContainElement(result.Violation{
			Phase: "grow", Kind: "stale", Object: "Deployment of default/widget-0", Expected: "spec.replicas is 2, as on base, not 1", Learned: "Deployment spec.replicas",
			Resource: "Deployment", Field: "spec.replicas",
		}))
	})

	It("has a behaviour change for any other steady difference", func() {
		port := func(n int64) operator {
			return operator{extra: func(*rand.Rand, int) map[string]any { return map[string]any{"port": n} }}
		}
		found := compare(port(80), port(81))
		Expect(tally(found)).To(BeEmpty())
		Expect(found.Behaviour).To(ConsistOf(result.BehaviourChange{
			Phase: "populate", Name: "Deployment spec.extra.port", Resource: "Deployment", Field: "spec.extra.port", Objects: widgets, Of: widgets,
			Example: result.Example{Object: "Deployment of default/widget-0", Reference: "80", Value: "81"},
		}))
		Expect(compare(port(80), operator{}).Behaviour).To(ConsistOf(HaveField("Name", "Deployment spec.extra")), "a part that is gone is one change")
	})

	It("differs in nothing from itself, whatever it generates or races for", func() {
		noisy := operator{extra: func(random *rand.Rand, _ int) map[string]any {
			return map[string]any{"token": fmt.Sprint("t", random.Uint64()), "coin": random.IntN(2) == 0, "race": random.IntN(8) == 0}
		}}
		for seed := range uint64(20) {
			found := learn.Compare(noisy.trials(2*seed, 6), noisy.trials(2*seed+1, 6), "base")
			Expect(found.Behaviour).To(BeEmpty(), "seed %d", seed)
			Expect(found.Violations).To(HaveEach(BeEmpty()), "seed %d", seed)
		}
	})

	It("lacks a child, though others of its kind have random names", func() {
		Expect(tally(compare(operator{strays: true}, operator{strays: true, neverRestores: true}))).To(Equal(map[string]int{"drift missing Deployment": 2}))
		for _, trials := range []int{1, 3} {
			Expect(learn.Compare(operator{strays: true}.trials(1, trials), operator{strays: true}.trials(2, trials), "base").Behaviour).To(BeEmpty())
		}
	})

	It("needs several trials to tell a number from a resource version", func() {
		with := func(version string) operator {
			return operator{extra: func(*rand.Rand, int) map[string]any { return map[string]any{"value": version} }}
		}
		Expect(learn.Compare(with("411").trials(1, 1), with("3782").trials(2, 1), "base").Behaviour).To(BeEmpty())
		Expect(compare(with("411"), with("3782")).Behaviour).To(HaveLen(1))
	})

	DescribeTable("tells a value from a random ID, even with one trial", func(before, after string, changes int) {
		with := func(id string) operator {
			return operator{extra: func(*rand.Rand, int) map[string]any { return map[string]any{"id": id} }}
		}
		Expect(learn.Compare(with(before).trials(1, 1), with(after).trials(2, 1), "base").Behaviour).To(HaveLen(changes))
	},
		Entry(nil, "run-k3uoaz1e", "run-0yiqmwpa", 0),
		Entry(nil, "k3uoaz1e", "bcdfghjk", 0),
		Entry(nil, "run-k2x7b", "run-f6hdx", 0),
		Entry(nil, "Ready", "Error", 1),
		Entry(nil, "web:1.25", "web:1.26", 1),
		Entry(nil, "db-pgsql", "db-mssql", 1),
		Entry("an image's digest", "web@sha256:"+strings.Repeat("0a", 32), "web@sha256:"+strings.Repeat("1b", 32), 1),
	)

	It("gives both names of a renamed child, even with one trial", func() {
		for _, trials := range []int{1, 3} {
			found := learn.Compare(operator{suffix: "-pgsql"}.trials(1, trials), operator{suffix: "-mssql"}.trials(2, trials), "base")
			Expect(tally(found)).To(BeEmpty())
			Expect(found.Behaviour).To(ConsistOf(result.BehaviourChange{
				Phase: "populate", Name: "Deployment", Resource: "Deployment", Objects: widgets, Of: widgets,
				Example: result.Example{Object: "Deployment of default/widget-0", Reference: "named widget-0-pgsql", Value: "named widget-0-mssql"},
			}))
		}
	})

	It("lacks the children of an object that gets none, but may give an object its first", func() {
		Expect(tally(compare(operator{}, operator{makesNothing: true}))).To(HaveKeyWithValue("populate missing Deployment", widgets))
		Expect(tally(compare(operator{makesNothing: true}, operator{}))).To(BeEmpty())
		Expect(tally(learn.Mended(operator{makesNothing: true}.trials(1, 3), operator{}.trials(2, 3), "head"))).To(BeEmpty())
	})

	DescribeTable("ignores a kind", func(sources string, want ...string) {
		log := func(sources string) (lines []byte) {
			for source := range strings.SplitSeq(sources, ",") {
				lines = fmt.Appendf(lines, `{"msg":"Starting EventSource","source":"kind source: %s"}`+"\n", source)
			}
			return lines
		}
		var names []string
		for _, c := range learn.Ignored(log("*v1.Widget,*v1.Deployment,*v1.Pod"), log(sources), operator{}.trials(1, 1)[0]) {
			names = append(names, c.Name)
		}
		Expect(names).To(ConsistOf(want))
	},
		Entry("of child that only the reference follows", "*v1.Widget", "react to Deployment"),
		Entry("not if it makes none", "*v1.Widget,*v1.Deployment"),
		Entry("not if it follows the metadata", "*v1.Widget,*v1.PartialObjectMetadata[apps/v1 Deployment]"),
		Entry("not if a new source names no kind", "*v1.Widget,*unstructured.Unstructured"),
		Entry("not if its log names no source", ""),
	)

	It("masks a part of a UID, even with one trial", func() {
		named := operator{extra: func(random *rand.Rand, _ int) map[string]any {
			return map[string]any{"peer": fmt.Sprintf("cache-%04x-%012x", random.Uint32()>>16, random.Uint64()>>16)}
		}}
		renamed := operator{extra: func(*rand.Rand, int) map[string]any { return map[string]any{"peer": "none"} }}
		Expect(learn.Compare(named.trials(1, 1), renamed.trials(2, 1), "base").Behaviour).To(ConsistOf(HaveField("Example.Reference", "cache-<uid>")))
	})

	It("is held to written rules where there are any, and to nothing with checking off", func() {
		ruled := func(s *history.Set) { s.Children[0].Rules = []history.Expression{{Source: "true"}} }
		found := compare(operator{set: ruled}, operator{set: ruled, ignoresUpdates: true})
		Expect(tally(found)).To(BeEmpty())
		Expect(found.Behaviour).To(ContainElement(HaveField("Name", "Deployment spec.replicas")))

		off := func(s *history.Set) { s.Learned = false }
		found = compare(operator{set: off}, operator{set: off, ignoresUpdates: true})
		Expect(tally(found)).To(BeEmpty())
		Expect(found.Behaviour).To(BeEmpty())
	})

	It("can show the reference to be wrong, but not by being wrong itself", func() {
		Expect(tally(learn.Mended(operator{neverRestores: true}.trials(1, 3), operator{}.trials(2, 3), "head"))).To(Equal(map[string]int{"drift missing Deployment": 2}))
		Expect(tally(compare(operator{neverRestores: true}, operator{}))).To(BeEmpty())
		for _, wrong := range []operator{{ignoresUpdates: true}, {neverShrinks: true}, {neverRestores: true}, {ownsNothing: true}} {
			Expect(tally(learn.Mended(operator{}.trials(1, 3), wrong.trials(2, 3), "head"))).To(BeEmpty(), "%+v", wrong)
		}
	})

	It("is not stale for mending the reference", func() {
		for _, wrong := range []operator{{ignoresUpdates: true}, {neverShrinks: true}, {keepsEdits: true}, {ownsNothing: true}} {
			Expect(tally(compare(wrong, operator{}))).To(BeEmpty(), "%+v", wrong)
		}
	})

	It("shows a kind of write and a watch that are gone", func() {
		trial := func(watched string, updates int64) result.Trial {
			return result.Trial{Phases: []result.Phase{{API: &result.APICost{
				Watched: []string{"widgets", watched}, Requests: []result.Requests{{Verb: "update", Resource: "deployments", Status: 200, Count: updates}},
			}}}}
		}
		Expect(learn.Vanished([]result.Trial{trial("deployments", 9)}, []result.Trial{trial("pods", 0)})).To(
			HaveExactElements(HaveField("Name", "update deployments"), HaveField("Name", "watch deployments")))
		Expect(learn.Vanished([]result.Trial{trial("pods", 1)}, []result.Trial{trial("pods", 0)})).To(BeEmpty(), "one write in one trial may be chance")
	})
})

var _ = DescribeTable("a side alone", func(side operator, want map[string]int) {
	Expect(tally(learn.Alone(side.trials(1, 1))[0])).To(Equal(want))
},
	Entry("has no violation if it is sound", operator{}, map[string]int{}),
	Entry("is stale if an updated object differs from a new one", operator{ignoresUpdates: true}, map[string]int{"grow" + replicas: 2}),
	Entry("may leave a child of a custom kind as it was made", operator{ignoresUpdates: true, childKind: "Gadget"}, map[string]int{}),
	Entry("leaks children that bear their parent's name", operator{ownsNothing: true}, map[string]int{"drain leaked Deployment": widgets}),
	Entry("may give each object a value of its own", operator{extra: func(_ *rand.Rand, widget int) map[string]any { return map[string]any{"slot": int64(widget)} }}, map[string]int{}),
)

var _ = DescribeTable("one object that is left stale among several that were updated", func(trials int, want OmegaMatcher) {
	sound, racing := operator{updatesAll: true}, operator{updatesAll: true, losesOne: true}
	Expect(tally(learn.Compare(sound.trials(1, trials), racing.trials(2, trials), "base"))).To(want)
},
	Entry("may be a race in one trial", 1, BeEmpty()),
	Entry("is a violation in three", 3, HaveKeyWithValue("grow stale Deployment spec.replicas", 1)),
)
