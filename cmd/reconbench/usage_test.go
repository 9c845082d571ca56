package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

var _ = DescribeTable("bad usage exits 2, names the cause and writes nothing", func(args string, want ...string) {
	dir := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("mine"), 0o644)).To(Succeed())
	session := start(dir, strings.Fields(args)...)
	Eventually(session).Should(gexec.Exit(exitUsage))
	for _, text := range want {
		Expect(string(session.Err.Contents())).To(ContainSubstring(text))
	}
	Expect(session.Out.Contents()).To(BeEmpty())
	Expect(os.ReadDir(dir)).To(HaveLen(1))
},
	Entry(nil, "run baseline rfc004", `"rfc004"`, "baseline, env-merged", "rfc0004-design"),
	Entry(nil, "run rfc0004,wrokers=1", `"wrokers"`, "workers, queue"),
	Entry(nil, "run baseline,finalizer=true", "does not apply to baseline"),
	Entry(nil, "run baseline --workload nope", "nope", "mixed", "drift"),
	Entry(nil, "run baseline --set fns=3", "fns", "functions"),
	Entry(nil, "plan drift --set functions=2", "selects no function"),
	Entry(nil, "run baseline --set functions", "KEY=VALUE"),
	Entry(nil, "run baseline --trials 0", "at least 1"),
	Entry(nil, "run baseline --trials 4 --quick", "one trial a side"),
	Entry(nil, "run baseline --profile disk", "cpu, block, mutex"),
	Entry(nil, "run baseline --controllers fake", "simulated, real or none"),
	Entry(nil, "run baseline --kubernetes-version latest", "latest"),
	Entry(nil, "run baseline --binary-source floppy", "floppy", "conda"),
	Entry(nil, "run baseline --out .", "never overwrite"),
	Entry(nil, "run baseline --out notes.txt", "never overwrite"),
	Entry(nil, "run baseline --fast", "--fast"),
	Entry(nil, "run", "one or more sides", "reconbench init"),
	Entry(nil, "run baseline rfc0004 --shard 3/2", "no shard 3/2"),
	Entry(nil, "run baseline --gate notes.txt", "notes.txt:1"),
	Entry(nil, "run baseline rfc0004 --gate=", "--gate is empty"),
	Entry(nil, "run baseline --workload=", "--workload is empty"),
	Entry(nil, "compare --base main --head=", "--head is empty"),
	Entry(nil, "merge . --out=", "--out is empty"),
	Entry(nil, "help rnu", `unknown command "rnu"`),
	Entry(nil, "compare", "base"),
	Entry(nil, "bisect --bad main", "--good"),
	Entry(nil, "check baseline --explore=-1s", "--explore must be zero or more"),
	Entry(nil, "check baseline rfc0004", "at most one side"),
	Entry(nil, "check baseline --trials 2", "--trials"),
	Entry(nil, "compare --base main rfc0004", "own repository"),
	Entry(nil, "merge . --out all", "not a result folder"),
	Entry(nil, "completion csh", "csh"),
	Entry(nil, "rnu", "run"),
	Entry(nil, "serve baseline", "kubeconfig"),
	Entry(nil, "report .", "not a result folder"),
	Entry(nil, "diff notes.txt notes.txt", "notes.txt"),
)

var _ = Describe("list", func() {
	It("shows topologies, knobs with their defaults and workloads, in 100 columns", func() {
		out := succeed("list")
		Expect(out).To(MatchRegexp(`baseline +9 controllers`))
		Expect(out).To(MatchRegexp(`rfc0004-design +3 controllers`))
		Expect(strings.Join(strings.Fields(out), " ")).To(ContainSubstring("self-heal, fn-shared; 10 on rfc0004, rfc0004-design."))
		Expect(out).To(MatchRegexp(`(?m)^  slow-create +\w`))
		Expect(out).NotTo(MatchRegexp(`.{101}`))
	})
})

var _ = Describe("plan", func() {
	It("prints the same bytes for a seed, and others for another", func() {
		plan := succeed("plan", "mixed", "--seed", "7")
		Expect(succeed("plan", "mixed", "--seed", "7")).To(Equal(plan))
		Expect(succeed("plan", "mixed", "--seed", "8")).NotTo(Equal(plan))
	})
})
