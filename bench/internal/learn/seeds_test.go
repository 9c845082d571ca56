package learn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/learn"
)

var _ = Describe("sides whose rounds have different plans", func() {
	// rounds gives each operator a round. Every second plan updates more objects.
	rounds := func(seed uint64, operators ...operator) []*learn.Trial {
		var trials []*learn.Trial
		for i, o := range operators {
			o.planSeed, o.updatesAll = uint64(i), i%2 == 1
			trials = append(trials, o.trials(100*seed+uint64(i), 1)...)
		}
		return trials
	}
	four := func(o operator) []operator { return slices.Repeat([]operator{o}, 4) }

	It("are compared round by round", func() {
		found := learn.Compare(rounds(1, four(operator{})...), rounds(2, four(operator{ignoresUpdates: true})...), "base")
		Expect(tally(found)).To(HaveKeyWithValue("grow"+replicas, 2))
		Expect(tally(learn.Found{Violations: found.Violations[1:]})).To(HaveKeyWithValue("grow"+replicas, 5))
	})

	It("do not differ in what only one round shows", func() {
		found := learn.Compare(rounds(1, four(operator{})...), rounds(2, operator{losesOne: true}, operator{}, operator{}, operator{}), "base")
		Expect(found.Violations).To(HaveEach(BeEmpty()))
	})

	It("have a behaviour change for a steady difference, and none for random values", func() {
		port := func(n int64) []operator {
			return four(operator{extra: func(random *rand.Rand, _ int) map[string]any {
				return map[string]any{"port": n, "token": fmt.Sprint("t", random.Uint64()), "coin": random.IntN(2) == 0}
			}})
		}
		Expect(learn.Compare(rounds(1, port(80)...), rounds(2, port(81)...), "base").Behaviour).To(ConsistOf(HaveField("Field", "spec.extra.port")))
	})

	It("each have the violations that need no reference", func() {
		found := learn.Alone(rounds(1, four(operator{})...), rounds(2, four(operator{ownsNothing: true})...))
		Expect(found[0].Violations).To(HaveEach(BeEmpty()))
		Expect(found[1].Violations).To(HaveEach(HaveLen(widgets)))
	})
})
