package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

var _ = Describe("files of format 1", func() {
	const fixtures = "testdata/format1/"
	copyResult := func(dir string) string {
		Expect(os.CopyFS(dir, os.DirFS(fixtures+"result"))).To(Succeed())
		return dir
	}

	It("open as a result, whose report says what is missing", func() {
		dir := copyResult(GinkgoT().TempDir())
		stdout := succeed("report", dir)
		o := open(dir)
		Expect(o.folder.Trials).To(HaveLen(4))
		for name, want := range map[string][]float64{"controllers/count": {9, 6}, "rfc/workers": {9, 15}, "rfc/reflectors": {24, 20}, "api/writes": {9, 12}} {
			Expect(o.medians(name, "populate")).To(Equal(want), name)
		}
		Expect(o.reconciles("function", "populate")).To(Equal([]float64{9, 3}))
		Expect(o.medians("heap/live", "populate")).To(HaveExactElements(BeNumerically("~", 5.54e6, 5e4), BeNumerically("~", 5.39e6, 5e4)))
		// The middle one of the three latencies in each operations.json.
		Expect(o.medians("converge/p50", "populate")).To(Equal([]float64{1.419879293, 1.259473425}))
		Expect(o.Topologies).To(HaveEach(HaveField("Source", result.Registered)))
		Expect(stdout).To(ContainSubstring("1 valid trial of the 2 planned"))
		Expect(readFile(dir + "/report.md")).To(ContainSubstring("trials/side2-attribution/phase1/heap.pb.gz"))
		for _, name := range []string{"report.html", "bench.txt", "charts/timeline.svg", "charts/heap.svg"} {
			Expect(filepath.Join(dir, name)).To(BeARegularFile())
		}
	})

	DescribeTable("open whole as c127b24 wrote them", func(name string, trials int, says ...string) {
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS(fixtures+"c127b24/"+name))).To(Succeed())
		stdout := strings.Join(strings.Fields(succeed("report", dir)), " ")
		for _, pattern := range says {
			Expect(stdout).To(MatchRegexp(pattern))
		}
		Expect(filepath.Join(dir, "report.md")).To(BeARegularFile())

		var opened []result.Trial
		Expect(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "run.json" {
				folder, err := result.Open(filepath.Dir(path))
				Expect(folder, err).To(HaveField("SetAside", BeEmpty()), path)
				opened = append(opened, folder.Trials...)
			}
			return err
		})).To(Succeed())
		Expect(opened).To(And(HaveLen(trials), HaveEach(HaveField("Operations", Not(BeEmpty())))))
	},
		Entry("a run", "run", 2, "it greets the current name", "heap/live"),
		Entry("a sweep", "sweep", 2, "api/writes"),
		Entry("a bisection", "bisection", 13, "Culprit: 96282c64bb Act on creates only"),
		Entry("a hunt", "hunt", 7, "1 finding", "default/greeting-0-entry", "crash 11 11 10 1"),
	)

	It("open as the workload of a hunt's finding", func() {
		path, err := filepath.Abs(fixtures + "c127b24/hunt/findings/1/workload.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(succeed("plan", path)).To(ContainSubstring("crash subject at stored create 1 of configmaps greeting-0"))
	})

	It("are reported on the terminal when the disk is full", func() {
		dir := copyResult(GinkgoT().TempDir())
		session, err := gexec.Start(exec.Command("sh", "-c", `ulimit -f 1; exec "$0" report "$1"`, binary, dir), GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		Eventually(session).Should(gexec.Exit(exitFailed))
		Expect(session.Out).To(gbytes.Say(`rfc/workers +9 +15`))
		Expect(session.Err).To(gbytes.Say("writing the result: .*file too large"))
		Expect(filepath.Glob(dir + "/*")).To(ConsistOf(dir+"/run.json", dir+"/trials"))
	})

	It("open as a workload, a gate and a subject", func() {
		spec, err := workloads.Load(fixtures+"workload.yaml", nil)
		Expect(err).NotTo(HaveOccurred())
		plan, err := spec.Plan(1)
		Expect(err).NotTo(HaveOccurred())
		Expect(plan.Phases).To(Equal([]workloads.Phase{
			{Name: "populate", Duration: 160 * time.Millisecond, Operations: 4, Timeout: time.Minute},
			{Name: "churn", Duration: 2 * time.Second, Operations: 11, Timeout: time.Minute},
		}))
		Expect(bench.LoadGate(fixtures+"gate.yaml", plan)).To(Equal(&result.Gate{
			Informational: true, Budgets: []result.Budget{{Metric: "heap/live", Max: 0.05}, {Metric: "api/get/*", Phase: "churn"}},
		}))
		Expect(bench.LoadSubject(fixtures + "subject.yaml")).To(And(
			HaveField("Name", "widgets"), HaveField("Package", "./cmd"), HaveField("CRDs", HaveLen(2)),
			HaveField("Metrics.Token", "{{.Token}}"), HaveField("ReadyTimeout", 30*time.Second),
		))
	})

	It("open as claims, in a pack", func() {
		dir := GinkgoT().TempDir()
		writeFile(dir+"/pack.json", `{"format": 1, "command": ["reconbench", "evidence"]}`)
		writeFile(dir+"/claims.yaml", readFile(fixtures+"claims.yaml"))

		By("passing over a run that was killed before it had described itself")
		Expect(os.MkdirAll(evidence.RunDir(dir, "main")+"/trials", 0o755)).To(Succeed())
		Expect(evidence.Judge(dir)).To(HaveField("Claims", ConsistOf(HaveField("Verdict", result.Inconclusive))))

		run := copyResult(evidence.RunDir(dir, "main")) + "/run.json"
		writeFile(run, strings.Replace(readFile(run), `"trials": 2`, `"trials": 1`, 1))
		Expect(evidence.Judge(dir)).To(HaveField("Claims", ConsistOf(And(HaveField("Verdict", result.Confirmed), HaveField("Measured", "Controllers go 9 → 6")))))
	})
})
