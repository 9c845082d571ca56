package history_test

import (
	"fmt"
	"io"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
)

var _ = DescribeTable("SameButTimes", func(a, b string, same bool) {
	filler := strings.Repeat("a line at 09:00:00\n", 20)
	Expect(history.SameButTimes(history.Object{"x": a}, history.Object{"x": b})).To(Equal(same))
	Expect(history.SameButTimes(history.Object{"x": filler + a + " " + filler + a}, history.Object{"x": filler + b + " " + filler + b})).To(Equal(same))
},
	Entry(nil, "2027-01-02T08:00:00Z", "2027-01-02T08:00:01.5Z", true),
	Entry(nil, "2027-01-02 08:00:00.123456789 +0000 UTC m=+12.5", "2027-01-02 08:00:00.123456789 +0000 UTC m=+12.55", true),
	Entry(nil, "08:00:00 ok", "19:00:00 ok", true),
	Entry(nil, "08:00:00 ok", "08:00:01 no", false),
	Entry(nil, "08:00:00", "08:00:00!", false),
	Entry(nil, "08:00:00", "never", false),
	Entry(nil, "1", "2", false),
)

var _ = Describe("a runaway", func() {
	const small, large = 1 << 10, 96 << 10
	var w *history.Writer
	var now time.Duration

	write := func(e history.Event) {
		e.At = now
		Expect(w.Write(e, func(*history.Event) {})).To(Succeed())
	}
	operate := func() { write(history.Event{Operation: &history.Operation{}}) }
	padding := strings.Repeat("x", large)
	change := func(object, size int, value string) {
		ref := history.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: fmt.Sprint(object)}
		write(history.Event{Change: &history.Change{Ref: ref, Object: history.Object{"padding": padding[:size], "value": value}}})
	}
	clock := func(int) string { return time.Unix(0, int64(now)).UTC().Format(time.RFC3339Nano) }
	counter := func(i int) string { return fmt.Sprint(i) }
	// repeat takes steps at a rate a second, until they are done or run away.
	repeat := func(steps int, rate time.Duration, step func(i int)) {
		for i := 0; i < steps && w.Runaway() == nil; i++ {
			now += time.Second / rate
			step(i)
		}
	}

	BeforeEach(func() {
		w, now = history.NewWriter(io.Discard, keyed("key")), 0
		operate()
		operate()
	})

	DescribeTable("is a loop that has rewritten some 32 MiB", func(value func(int) string) {
		repeat(1000, 100, func(i int) { change(i%2, large, value(i)) })
		Expect(w.Runaway()).To(And(HaveField("Changes", BeNumerically("~", 390, 10)), HaveField("Created", "")))
	}, Entry("with the time", clock), Entry("with a counter", counter))

	It("is found while the workload goes on, however much that did before", func() {
		repeat(10_000, 1000, func(int) { operate() })
		write(history.Event{Checkpoint: &history.Checkpoint{}})
		repeat(1000, 100, func(i int) {
			if change(i%20, large, clock(i)); i%20 == 0 {
				operate()
			}
		})
		repeat(200, 100, func(i int) { change(i%20, large, clock(i)) })
		Expect(w.Runaway()).NotTo(BeNil())
	})

	DescribeTable("is a subject that creates objects without end", func(size, objects int) {
		repeat(10_000, 100, func(i int) { change(i, size, "") })
		Expect(w.Runaway()).To(And(HaveField("Changes", BeNumerically("~", objects, objects/50)), HaveField("Created", "ConfigMap")))
	}, Entry("small ones", small, 6700), Entry("large ones", large, 338))

	DescribeTable("is not", func(steps int, rate time.Duration, step func(int)) {
		repeat(steps, rate, step)
		Expect(w.Runaway()).To(BeNil())
	},
		Entry("10,000 objects with two children each", 30_000, time.Duration(1000), func(i int) {
			if i < 10_000 {
				operate()
			}
			change(i, small, "")
		}),
		Entry("the many Pods of one StatefulSet", 10_000, time.Duration(1000), func(i int) {
			owners := []any{map[string]any{"apiVersion": "apps/v1", "kind": "StatefulSet", "controller": true}}
			pod := history.Object{"metadata": map[string]any{"ownerReferences": owners}}
			write(history.Event{Change: &history.Change{Ref: history.Ref{APIVersion: "v1", Kind: "Pod", Name: fmt.Sprint(i)}, Object: pod}})
		}),
		Entry("long churn that writes the time to a large object", 2000, time.Duration(100), func(i int) {
			if i%2 == 0 {
				operate()
			}
			change(0, large, clock(i))
		}),
		Entry("a heartbeat every five seconds on many large objects", 3000, time.Duration(20), func(i int) {
			if i < 100 {
				operate()
			}
			change(i%100, large, clock(i))
		}),
		Entry("a loop too slow to do harm", 10_000, time.Duration(100), func(i int) { change(0, small, clock(i)) }),
	)
})
