package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

// small keeps `mixed` short, for specs that are about the harness.
const small = " --set functions=3 --set operations=4"

var _ = Describe("run", long, func() {
	It("compares baseline with rfc0004", func() {
		o := quick("baseline" + pollFast + " rfc0004" + pollFast + " --set operations=12 --set idle=1ms")

		By("counting what the real executor has")
		for row, want := range map[string][]float64{
			"machinery": {27, 27}, "workers": {9, 15}, "workqueue": {7, 7}, "reflectors": {24, 20},
			"processors": {12, 10}, "listeners": {22, 20}, "sources": {9, 6},
		} {
			Expect(o.medians("rfc/"+row, "populate")).To(Equal(want), row)
		}
		Expect(o.reconciles("function", "populate")).To(Equal([]float64{90, 30}))
		Expect(o.Violations).To(BeEmpty())

		By("restoring the control plane for the second trial")
		first, second := o.folder.Trials[0], o.folder.Trials[1]
		Expect(first.Plane).To(And(HaveField("Reused", false), HaveField("State", Not(BeEmpty()))))
		Expect(second.Plane).To(And(HaveField("Reused", true), HaveField("State", first.Plane.State)))
		Expect(second.SetUp).To(BeNumerically(">", 0))
		Expect(second.Seconds).To(BeNumerically(">", second.SetUp+second.Phases[4].End))

		By("giving values but no verdict")
		for _, m := range o.Metrics {
			Expect(m.Values[1].Verdict).To(Equal(result.Unsure), m.Name)
		}
		Expect(o.stdout).To(ContainSubstring("heap/live"))
		Expect(o.stdout).NotTo(MatchRegexp(`.{101}`))
		Expect(o.folder.Run.Sides).To(HaveEach(HaveField("Versions", SatisfyAll(
			HaveField("ControllerRuntime", HavePrefix("v0.")), HaveField("APIServer", ContainSubstring("1.")), HaveField("Etcd", ContainSubstring("3.")),
		))))
		Expect(filepath.Join(o.folder.Dir, o.folder.Trials[0].Dir, "wiring.json")).To(BeARegularFile())

		By("mapping what each side registered, which the metrics and the tap bear out")
		for side, t := range o.Topologies {
			Expect(t.Source).To(Equal(result.Registered))
			Expect(t.Controllers).To(HaveLen(int(o.medians("controllers/count", "populate")[side])))
		}
		Expect(o.Topologies).To(HaveLen(2))
		Expect(o.folder.Trials[0].Phases[0].API.Watched).To(ContainElements("functions", "events", "secrets"))

		By("rebuilding every output from the captures")
		outputs := map[string][]byte{"summary.json": nil, "report.md": nil, "report.html": nil, "bench.txt": nil}
		for _, chart := range []string{"forest", "goroutines", "heap", "reconciles", "api", "latency", "latency-distribution", "timeline", "topology"} {
			outputs["charts/"+chart+".svg"], outputs["charts/"+chart+".png"] = nil, nil
			outputs["charts/"+chart+".pdf"], outputs["charts/"+chart+".csv"] = nil, nil
		}
		for name := range outputs {
			var err error
			outputs[name], err = os.ReadFile(filepath.Join(o.folder.Dir, name))
			Expect(err).NotTo(HaveOccurred())
			Expect(os.Remove(filepath.Join(o.folder.Dir, name))).To(Succeed())
		}
		Expect(succeed("report", o.folder.Dir)).To(Equal(o.stdout))
		for name, want := range outputs {
			Expect(os.ReadFile(filepath.Join(o.folder.Dir, name))).To(Equal(want), name)
		}
	})

	It("runs on the real controller manager", func() {
		o := quick("rfc0004" + pollFast + " --controllers real --set idle=1ms" + small)
		Expect(o.Violations).To(BeEmpty())
		Expect(o.folder.Run.Environment.Controllers).To(Equal("real"))
		Expect(o.Trials).To(Equal([]int{1}))
	})

	It("runs an invalid trial again, a bounded number of times, and says so", func() {
		dir := GinkgoT().TempDir()
		session := start(dir, strings.Fields("run rfc0004 --quick --out out --max-lag 1ns --workload "+onlyPhases("mixed", "prepare"))...)
		Eventually(session).Should(gexec.Exit(exitFailed))
		Expect(session.Err).To(gbytes.Say(`was invalid and runs again: .*lagged(?s:.*)invalid 3 times`))
		o := open(filepath.Join(dir, "out"))
		Expect(o.folder.Trials).To(HaveLen(3))
		Expect(o.Trials).To(Equal([]int{0}))
		Expect(o.Warnings).To(ContainElement(ContainSubstring("lagged")))
	})

	Describe("cut short", func() {
		var session *gexec.Session
		var out string
		var children []*process.Process

		// reach starts a run of two trials, and waits until it prints that line.
		reach := func(line string) {
			out = filepath.Join(GinkgoT().TempDir(), "out")
			session = start("", append(strings.Fields("run rfc0004 rfc0004 --quick --set idle=3s"+small), "--workload", onlyPhases("mixed", "idle", "populate"), tolerateLag, "--out", out)...)
			Eventually(session.Err).Should(gbytes.Say(line))
			children = descendants(&process.Process{Pid: int32(session.Command.Process.Pid)})
		}
		// child finds a process of this run by its command line.
		child := func(text string) *process.Process {
			i := slices.IndexFunc(children, func(p *process.Process) bool {
				line, _ := p.Cmdline()
				return strings.Contains(line, text) && !strings.HasPrefix(line, "/bin/sh")
			})
			Expect(i).NotTo(Equal(-1), "no process with %q", text)
			return children[i]
		}
		expectNoChild := func() {
			Expect(len(children)).To(BeNumerically(">=", 3))
			Eventually(func() []*process.Process { return slices.DeleteFunc(slices.Clone(children), gone) }, "1m").Should(BeEmpty())
		}
		AfterEach(expectNoChild)

		It("leaves no process when it is killed, and keeps the finished trials, which --resume completes", func() {
			reach(`trial 2/2  rfc0004#2  idle`)
			Eventually(session.Kill()).Should(gexec.Exit())
			expectNoChild()
			succeed("report", out)
			before := open(out)
			Expect(before.Trials).To(Equal([]int{1, 0}))
			Expect(before.Warnings).To(ContainElement(ContainSubstring("rfc0004#2")))

			By("refusing to add the trials of another run")
			other := start("", "run", "rfc0004", "rfc0004", "--quick", "--resume", "--out", out)
			Eventually(other).Should(gexec.Exit(exitUsage))
			Expect(other.Err).To(gbytes.Say("cannot be resumed.*their plans differ"))

			other = start("", "run", "--resume", out, "--seed", "9")
			Eventually(other).Should(gexec.Exit(exitUsage))
			Expect(other.Err).To(gbytes.Say("cannot be resumed.*seed 9"))

			By("refusing another cluster version before any trial")
			recorded := readFile(out + "/run.json")
			writeFile(out+"/run.json", strings.ReplaceAll(recorded, `"apiserver": "v1.`, `"apiserver": "v0.`))
			other = start("", "run", "--resume", out)
			Eventually(other).Should(gexec.Exit(exitUsage))
			Expect(string(other.Err.Contents())).To(And(ContainSubstring("cluster versions differ"), Not(ContainSubstring("trial 2/2"))))
			writeFile(out+"/run.json", recorded)

			succeed("run", "--resume", out)
			after := open(out)
			Expect(after.Trials).To(Equal([]int{1, 1}))
			Expect(after.folder.Trials[0]).To(Equal(before.folder.Trials[0]))
			Expect(after.Warnings).To(ContainElement(ContainSubstring("resumed 1 time")))

			By("adding nothing to a complete run")
			succeed("run", "--resume", out)
			Expect(open(out).folder).To(Equal(after.folder))
		})

		It("stops its children on Ctrl-C, and reports on what it has", func() {
			reach(`trial 2/2  .*  idle`)
			Eventually(session.Interrupt()).Should(gexec.Exit(exitInterrupted))
			Expect(session.Err).To(gbytes.Say("--resume"))
			Expect(session.Out).To(gbytes.Say("goroutines/total"))
			Expect(open(out).Sides).To(HaveLen(2))
		})

		It("exits 3 with the end of the log of a subject that dies", func() {
			reach(`trial 1/2  rfc0004  idle`)
			Expect(child(" serve ").Kill()).To(Succeed())
			Eventually(session).Should(gexec.Exit(exitFailed))
			Expect(session.Err).To(gbytes.Say(`the subject died \(signal: killed\). The end of its log:\n.*level=`))
			folder, err := result.Open(out)
			Expect(err).NotTo(HaveOccurred())
			Expect(folder.Trials).To(ConsistOf(HaveField("Exits", ConsistOf(HaveField("Status", "signal: killed")))))
			Expect(eventsOf(folder, folder.Trials[0])).To(ContainElement(HaveField("Exit", Equal(&history.Exit{Process: 1, Status: "signal: killed"}))))
		})

		It("names an apiserver that dies", func() {
			reach(`trial 1/2  rfc0004  idle`)
			Expect(child("kube-apiserver --").Kill()).To(Succeed())
			Eventually(session).Should(gexec.Exit(exitFailed))
			Expect(session.Err).To(gbytes.Say(`reconbench: rfc0004: .*kube-apiserver`))
		})
	})
})

func descendants(p *process.Process) []*process.Process {
	children, _ := p.Children()
	all := slices.Clone(children)
	for _, child := range children {
		all = append(all, descendants(child)...)
	}
	return all
}

func gone(p *process.Process) bool {
	status, err := p.Status()
	return err != nil || status[0] == process.Zombie
}
