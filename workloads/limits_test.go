package workloads_test

import (
	"fmt"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a small file that would expand without bound", func() {
	// creating has a text of 100 kB as a parameter, and count objects that have the variable v.
	creating := func(count int, v, data string) string {
		return fmt.Sprintf(`format: 1
params: {big: %s}
objects: {w: {vars: {v: %s}, template: {apiVersion: v1, kind: ConfigMap, data: {a: %s}}}}
phases: [{name: a, steps: [{create: w, count: %d}]}]`, strings.Repeat("x", 100_000), v, data, count)
	}
	doubled := func(use string) string {
		return `"${cel.bind(a, vars.v, ` + strings.Repeat("cel.bind(a, a + a, ", 40) + use + strings.Repeat(")", 41) + `}"`
	}
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	const big = `"${params.big}"`

	DescribeTable("is refused by name, having allocated little", func(text, limit string) {
		path := write(text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := planOf(path, nil, 1)
		runtime.ReadMemStats(&after)
		Expect(err).To(MatchError(MatchRegexp(`w\.yaml:\d+: .*limit of ` + limit)))
		Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 300<<20))
	},
		Entry("a text that repeats a parameter", creating(1, "0", `"`+strings.Repeat("${params.big}", 1000)+`"`), "4 MiB"),
		Entry("a list that repeats a parameter", creating(1, "0", list(big, 1000)), "4 MiB"),
		Entry("a large variable in each object", creating(100_000, `"${params.big}${index}"`, "b"), "128 MiB"),
		Entry("replace", creating(1, big, `"${vars.v.replace('x', vars.v)}"`), "4 MiB"),
		Entry("repeat", creating(1, big, `"${vars.v.repeat(9223372036854775807)}"`), "4 MiB"),
		Entry("join", creating(1, list("a", 9000), `"${vars.v.join(params.big)}"`), "4 MiB"),
		Entry("a doubled list", creating(1, "[1]", doubled("2 in a")), "200000 steps"),
		Entry("a doubled text", creating(1, "x", doubled("a")), "200000 steps"),
		Entry("aliases of expressions", creating(1, "&e "+list(`"${index}"`, 200), list("*e", 200)), "5000 expressions"),
		Entry("aliases of a kind of object", func() string {
			text := "format: 1\nphases: [{name: a, steps: []}]\nobjects:\n  s: &s {template: {apiVersion: v1, kind: ConfigMap}}\n"
			for i := range 5000 {
				text += fmt.Sprintf("  s%d: *s\n", i)
			}
			return text
		}(), "200 entries"),
	)

	It("does not change what replace and join give", func() {
		plan := mustPlan(write(creating(1, "[a, b]", `"${'aaa'.replace('a', 'bc')} ${'aaa'.replace('a', '', 2)} ${'aa'.replace('a', 'b', -1)} ${vars.v.join()} ${vars.v.join('-')}"`)), nil)
		Expect(printed(plan)).To(ContainSubstring(`"a":"bcbcbc a bb ab a-b"`))
	})
})
