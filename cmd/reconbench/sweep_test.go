package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("sweep", func() {
	// tiny has a parameter that is also a knob's name.
	const tiny = `format: 1
extends: fission
params: {workers: 1, rate: 50}
linger: 0s
phases:
  - name: idle
    steps: [{create: configmap}, {update: configmap, rate: "${params.rate}"}]
  - name: prepare
    steps: [{create: environment, count: 2, rate: "${params.rate}"}]
`
	var dir string
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "tiny.yaml"), []byte(tiny), 0o644)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte("name: mine\nrun: [\"true\"]\n"), 0o644)).To(Succeed())
	})
	run := func(args string) *gexec.Session { return start(dir, strings.Fields(args)...) }
	read := func() (s result.Sweep) {
		GinkgoHelper()
		data, err := os.ReadFile(filepath.Join(dir, "out", "sweep.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(data, &s)).To(Succeed())
		return s
	}

	DescribeTable("refuses bad usage before any trial", func(args, want string) {
		session := run("sweep " + args)
		Eventually(session).Should(gexec.Exit(exitUsage))
		Expect(string(session.Err.Contents())).To(ContainSubstring(want))
		Expect(os.ReadDir(dir)).To(HaveLen(2))
	},
		Entry(nil, "baseline", "takes --vary"),
		Entry(nil, "baseline --vary workers=1,2 --vary functions=3,6", "only under the same work"),
		Entry(nil, "baseline --vary workers=1,2 --vary workers=3,6", "varied twice"),
		Entry(nil, "baseline rfc0004 --vary workers=1,2 --vary queue=classic,priority", "one side"),
		Entry(nil, "baseline --vary workers=1,2 --vary queue=classic,priority --metric heap/live", "no --metric"),
		Entry(nil, "baseline --vary workers=1,2,3,4,5,6 --vary extra-namespaces=0,1,2,3,4,5", "more than 32 shapes"),
		Entry(nil, "baseline --vary rate", "KEY=V1,V2"),
		Entry(nil, "baseline --vary rate=1", "from 2 to 99 values"),
		Entry(nil, "baseline --vary rate=1,,2", "is empty"),
		Entry(nil, "baseline --vary rate=1,2,1.0", "repeat"),
		Entry(nil, "baseline --vary wait-interval=1s,1000ms", "repeat"),
		Entry(nil, "baseline --vary fns=1,2", "functions, idle"),
		Entry(nil, "baseline --vary knob:rate=1,2", "the knobs are workers"),
		Entry(nil, "baseline --vary workers=1,2 --workload tiny.yaml", "param:workers or knob:workers"),
		Entry(nil, "baseline --vary rate=1,2 --set rate=3", "fixed by --set"),
		Entry(nil, "baseline rfc0004,workers=1 --vary workers=1,2", "fixed by the side rfc0004,workers=1"),
		Entry(nil, "baseline mine.yaml --vary workers=1,2", "subject file"),
		Entry(nil, "baseline --vary workers=1,2000", "at workers=2000"),
		Entry(nil, "baseline --vary rate=1,fast", "at rate=fast"),
		Entry(nil, "rfc0004 baseline --vary finalizer=true,false", "does not apply to baseline"),
		Entry(nil, "baseline --vary workers=1,2 --max-p99 1s", "needs a rate"),
		Entry(nil, "baseline --vary rate=1,2 --max-p99 0", "above zero"),
		Entry(nil, "baseline --vary functions=3,6 --size-for 100,0", "1 or more"),
		Entry(nil, "baseline --vary rate=1,2 --metric heap", "heap/live"),
		Entry(nil, "baseline --vary rate=1,2 --metric heap/live@all", "read at a checkpoint"),
		Entry(nil, "baseline --vary rate=1,2 --metric heap/live@nap", "populate"),
		Entry(nil, "baseline --vary rate=1,2 --gate tiny.yaml", "unknown flag: --gate"),
		Entry(nil, "baseline --vary rate=1,2 --shard 1/2", "unknown flag: --shard"),
		Entry(nil, "baseline --vary rate=1,2 --resume", "--out DIR"),
		Entry(nil, "baseline --vary rate=1,2 --out .", "never overwrite"),
		Entry(nil, "baseline --vary rate=1,2 --out . --resume", "not a sweep's folder"),
	)

	It("searches the product of several keys in one run, which it can resume", func() {
		session := run("sweep rfc0004 --workload tiny.yaml --quick --out out " + tolerateLag + " --vary extra-namespaces=0,2 --vary knob:workers=1,30")
		Eventually(session.Err).Should(gbytes.Say("trial 3/5"))
		Eventually(session.Interrupt()).Should(gexec.Exit(exitInterrupted))

		session = run("sweep --resume out")
		Eventually(session).Should(gexec.Exit(0))
		Expect(string(session.Out.Contents())).To(MatchRegexp(`(?m)^E +2 +30 .* beaten by `))
		Expect(filepath.Join(dir, "out", "charts", "front.svg")).To(BeARegularFile())
	})

	It("reports on an interrupted sweep, completes it, and rebuilds it byte for byte", func() {
		const command = "sweep rfc0004 --workload tiny.yaml --quick --out out --metric api/watches " + tolerateLag + " --vary extra-namespaces="
		session := run(command + "2,0")
		Eventually(session.Err).Should(gbytes.Say("point 2/2  extra-namespaces=2"))
		Eventually(session.Interrupt()).Should(gexec.Exit(exitInterrupted))
		Expect(read().Points).To(HaveExactElements(HaveField("State", result.Finished), HaveField("State", result.Unfinished)))

		Eventually(run(command + "0,3 --resume")).Should(gexec.Exit(exitUsage))
		Eventually(run("sweep --resume out")).Should(gexec.Exit(0))
		curve := read().Series[0].Curves[0]
		Expect(curve.Fit.Shape).To(Equal(result.TooFewPoints))
		Expect(curve.Fit.Line.Slope).To(And(BeNumerically(">", 0), Equal(*curve.Values[0].Median)), "each namespace has the watches of the first")

		By("rebuilding all that is not the record")
		out, derived := os.DirFS(filepath.Join(dir, "out")), map[string][]byte{}
		Expect(fs.WalkDir(out, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(name, "/trials/") || entry.Name() == "run.json" || name == "points.json" {
				return err
			}
			if derived[name], err = fs.ReadFile(out, name); err != nil {
				return err
			}
			return os.Remove(filepath.Join(dir, "out", name))
		})).To(Succeed())
		Expect(derived).To(And(HaveKey("charts/api-watches-idle.pdf"), HaveKey("report.html"), HaveKey("points/02/report.md")))
		Eventually(run("report out")).Should(gexec.Exit(0))
		for name, data := range derived {
			Expect(fs.ReadFile(out, name)).To(Equal(data), name)
		}

		By("fitting another metric to the same trials")
		Eventually(run(strings.Replace(command, "api/watches", "heap/live", 1) + "0,2 --resume")).Should(gexec.Exit(0))
		Expect(fs.Glob(out, "charts/*.svg")).To(ConsistOf("charts/heap-live-idle.svg"))
	})
})
