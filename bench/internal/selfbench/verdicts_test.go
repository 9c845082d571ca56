package selfbench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
)

// sameVerdicts counts the headlines that are better or worse in the fixed design, and not so in the adaptive one.
func (t *table) sameVerdicts(b *testing.B, adaptive, fixed run) {
	verdicts := func(r run) (rows []string) {
		s, err := analysis.Summarize(r.Folder)
		NewWithT(b).Expect(err).NotTo(HaveOccurred())
		for _, m := range s.Metrics {
			if v := m.Values[1].Verdict; m.Headline && (v == result.Better || v == result.Worse) {
				rows = append(rows, fmt.Sprintf("%s at %s is %s", m.Name, m.Phase, v))
			}
		}
		return rows
	}
	found, wanted := verdicts(adaptive), verdicts(fixed)
	lost := slices.DeleteFunc(slices.Clone(wanted), func(v string) bool { return slices.Contains(found, v) })
	t.atMost("Clear verdicts that it lacks", "%.0f", float64(len(lost)), 0, fmt.Sprintf("it has %d, and the fixed design %d; lost: %q", len(found), len(wanted), lost))
}

func (t *table) compare(b *testing.B) {
	project := newProject(b)
	for _, c := range []struct {
		name, what, flag string
		code             int
		limit            float64
	}{{"compare-equal", "no change", "", 0, 120}, {"compare-worse", "a clear regression", "--extra-get", 1, 60}} {
		project.plant(c.flag)
		project.reconbench(0, "compare", "--base=main", "--quick", "--out", vacantPath(b, c.name)) // It warms the builds.
		out := vacantPath(b, c.name)
		seconds := project.reconbench(c.code, "compare", "--base=main", "--out", out)
		folder, err := result.Open(out)
		NewWithT(b).Expect(err).NotTo(HaveOccurred())
		t.atMost("`compare` on the example, with "+c.what, "%.0f s", seconds, c.limit, run{Folder: folder}.trials())
	}
}

// search counts its set-up and its control planes, but not the builds.
func (t *table) search(b *testing.B) {
	project, out := newProject(b), vacantPath(b, "search")
	project.reconbench(0, "check", "--out", out)
	found, err := result.ExplorationManifest.Read(out)
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	t.atLeast("Cases a minute on the example", "%.0f", 60*float64(found.Cases)/found.Seconds, 300, fmt.Sprintf("%d in %.0f s", found.Cases, found.Seconds))
}

func (t *table) bisect(b *testing.B) {
	const commits, culprit = 64, 41
	g, project, out := NewWithT(b), newProject(b), vacantPath(b, "bisect")
	for i := 1; i <= commits; i++ {
		if i == culprit {
			project.plant("--extra-get")
		}
		project.git("commit", "--allow-empty", "-am", fmt.Sprint("Commit ", i))
	}
	seconds := project.reconbench(0, "bisect", fmt.Sprint("--good=main~", commits), "--bad=main", "--out", out)
	found, err := result.OpenBisection(out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(found.Culprits).To(HaveExactElements(found.Commits[culprit].ID))
	built := slices.DeleteFunc(found.Commits[1:commits], func(c result.Commit) bool { return len(c.Samples) == 0 && c.Skipped == "" })
	t.atMost("`bisect` over 64 commits: builds besides the ends", "%.0f", float64(len(built)), 8, fmt.Sprintf("%.0f s", seconds))
}

// hunt counts the whole command, with its clean runs and the start of its control planes, but not the first build.
func (t *table) hunt(b *testing.B) {
	project := newProject(b)
	project.reconbench(0, "check", "--out", vacantPath(b, "hunt"))
	out := vacantPath(b, "hunt")
	// The example has a finding: it filters by generation, and so misses a re-create that it learns of by a new list.
	seconds := project.reconbench(1, "hunt", "--budget=2m", "--out", out)
	h, err := result.HuntManifest.Read(out)
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	tried := h.Tally(result.FaultKinds()...).Tried + h.PairTally().Tried
	t.atLeast("`hunt` on the example: plans a minute", "%.0f", 60*float64(tried)/seconds, 20, fmt.Sprintf("%d plans in %.0f s", tried, seconds))
}

func (t *table) evidence(b *testing.B) {
	vacantPath(b, "evidence")
	command := exec.Command("make", "evidence", "ARGS=--out results/selfbench/evidence")
	command.Dir = root
	t.atMost("`make evidence`", "%.1f minutes", timed(b, command, 0)/60, 30, "the whole pack")
}

// project is a git repository with the example operator.
type project struct {
	b   *testing.B
	dir string
}

func newProject(b *testing.B) project {
	g, module := NewWithT(b), b.TempDir()
	p := project{b, filepath.Join(module, "examples", "greeter")}
	g.Expect(os.CopyFS(p.dir, os.DirFS(filepath.Join(root, "examples", "greeter")))).To(Succeed())
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(root, name))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.WriteFile(filepath.Join(module, name), data, 0o644)).To(Succeed())
	}
	p.plant("")
	p.git("init", "-b", "main", module)
	p.git("add", module)
	p.git("commit", "-m", "Greet")
	return p
}

// plant has the working tree's subject run with a flag, or with none.
func (p project) plant(flag string) {
	args := strings.Fields("{{.Bin}} --metrics-bind-address={{.MetricsAddr}} --pprof-bind-address={{.PprofAddr}} " + flag)
	subject := "package: ../cmd/planted\nrun: ['" + strings.Join(args, "', '") + "']\n"
	NewWithT(p.b).Expect(os.WriteFile(filepath.Join(p.dir, ".reconbench", "subject.yaml"), []byte(subject), 0o644)).To(Succeed())
}

func (p project) git(args ...string) {
	command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"}, args...)...)
	command.Dir = p.dir
	timed(p.b, command, 0)
}

func (p project) reconbench(code int, args ...string) (seconds float64) {
	binary, err := filepath.Abs(filepath.Join(root, "bin", "reconbench"))
	NewWithT(p.b).Expect(err).NotTo(HaveOccurred())
	command := exec.Command(binary, args...)
	command.Dir = p.dir
	return timed(p.b, command, code)
}

// timed runs a command that must end with an exit code.
func timed(b *testing.B, command *exec.Cmd, code int) (seconds float64) {
	began := time.Now()
	output, err := command.CombinedOutput()
	NewWithT(b).Expect(command.ProcessState.ExitCode()).To(Equal(code), "%v\n%s", err, output)
	return time.Since(began).Seconds()
}
