package reports_test

import (
	"strings"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/width"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

// columns measures a line with other tables than the report does.
func columns(line string) int {
	total := 0
	for _, r := range line {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.IsMark(r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}

// withHostileNames puts drawn text everywhere that a subject, profile or workload can put its own.
func withHostileNames(t *rapid.T) example {
	sides := rapid.SliceOfNDistinct(proptest.Name(), 1, 10, rapid.ID).Draw(t, "sides")
	name := func() string { return proptest.Name().Draw(t, "name") }
	e := newExample(rapid.SampledFrom([]int{1, 6}).Draw(t, "trials"), sides...).troubled()
	e.folder.Run.Imported = rapid.Bool().Draw(t, "imported")
	e.folder.Run.Workload.Name = name()
	s := e.summary
	s.Warnings = []string{name()}
	s.Violations[0].Object, s.Violations[0].Expected, s.Violations[0].Phase = name(), name(), name()
	s.Leaks[0].Cause = &result.Cause{Contributors: []result.Contributor{{By: "function", Name: name()}}, Command: "run " + name()}
	s.Breakdowns[0].Parts[0].Name = name()
	e.add("reconciles/"+name(), name(), "reconciles", 1e12, 1, 0.5).Headline = true
	return e
}

var _ = Describe("The terminal report", func() {
	It("fits 100 columns and holds no control character, whatever the names and however many the sides", func() {
		proptest.Check(func(t *rapid.T, g Gomega) {
			for line := range strings.SplitSeq(withHostileNames(t).terminal(), "\n") {
				if !strings.HasPrefix(line, "  run ") { // A command stays whole, to be copied.
					g.Expect(columns(line)).To(BeNumerically("<=", 100), line)
				}
				g.Expect(utf8.ValidString(line)).To(BeTrue())
				g.Expect(strings.IndexFunc(line, func(r rune) bool { return !unicode.IsPrint(r) })).To(Equal(-1), line)
			}
		})
	})
})
