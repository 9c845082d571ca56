package selfbench

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/envtest"
)

const root = "../../.."

func BenchmarkSelf(b *testing.B) {
	envtest.DiscardLibraryLogs()
	var t table
	b.Run("bench", t.fullBench)
	b.Run("quick", t.quickBench)
	b.Run("compare", t.compare)
	b.Run("search", t.search)
	b.Run("bisect", t.bisect)
	b.Run("hunt", t.hunt)
	b.Run("evidence", t.evidence)
	b.Run("driver", t.driver)
	b.Run("tap", t.tap)
	b.Run("scale", t.scale)
	b.Run("services", t.services)
	b.Run("huge", t.huge)

	var text strings.Builder
	t.write(&text)
	fmt.Print("\n", text.String(), "\n")
	NewWithT(b).Expect(os.WriteFile(vacantPath(b, "table.md"), []byte(text.String()), 0o644)).To(Succeed())
	if len(t.rows) == 0 {
		b.Error("nothing was measured: the parts are bench, quick, compare, search, bisect, hunt, evidence, driver, tap, scale, services and huge")
	}
	if slices.ContainsFunc(t.rows, func(r row) bool { return !r.met }) {
		b.Error("a target was missed")
	}
}

// table collects the figures, so that a missed target does not keep the later ones from being measured.
type table struct {
	rows []row
	// scaled is the run with 10,000 Functions, once a part has made it.
	scaled run
}

type row struct {
	what, figure, reference, target string
	met                             bool
}

// atMost adds a figure that must not exceed a limit. format prints both.
func (t *table) atMost(what, format string, figure, limit float64, reference string) {
	t.rows = append(t.rows, row{what, fmt.Sprintf(format, figure), reference, "at most " + fmt.Sprintf(format, limit), figure <= limit})
}

func (t *table) atLeast(what, format string, figure, limit float64, reference string) {
	t.rows = append(t.rows, row{what, fmt.Sprintf(format, figure), reference, "at least " + fmt.Sprintf(format, limit), figure >= limit})
}

// write gives Markdown whose columns line up in a terminal.
func (t *table) write(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	line := func(cells ...string) { fmt.Fprintf(w, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	line("What", "Figure", "Reference", "Target", "Result")
	line(slices.Repeat([]string{"---"}, 5)...)
	for _, r := range t.rows {
		verdict := "MISSED"
		if r.met {
			verdict = "met"
		}
		line(r.what, r.figure, r.reference, r.target, verdict)
	}
	_ = w.Flush() // It writes to memory.
}

// vacantPath returns a path under results/selfbench, cleared of what the last run left there.
func vacantPath(b *testing.B, name string) string {
	g := NewWithT(b)
	dir, err := filepath.Abs(filepath.Join(root, "results", "selfbench"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.MkdirAll(dir, 0o755)).To(Succeed())
	g.Expect(os.RemoveAll(filepath.Join(dir, name))).To(Succeed())
	return filepath.Join(dir, name)
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
