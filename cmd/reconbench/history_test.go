package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

func eventsOf(folder *result.Folder, t result.Trial) (events []history.Event) {
	GinkgoHelper()
	file, err := os.Open(filepath.Join(folder.Dir, t.Dir, result.HistoryFile))
	Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	for e, err := range history.Read(file) {
		Expect(err).NotTo(HaveOccurred())
		events = append(events, e)
	}
	return events
}

// The subject is killed between a Service and its Deployment, and so leaves violations. It needs a single worker,
// or another could get to its Deployment before the kill.
const killedMidway = `
format: 1
extends: mixed
params: {functions: 3, timeout: 1m}
linger: 0s
phases:
  - name: populate
  - name: crash
    timeout: 1s
    steps:
      - {subject: kill, when: {verb: create, resource: services}}
      - {watches: drop, when: {resource: nodes}}
      - {create: function, count: 6}
`

var _ = Describe("a trial's history", Ordered, ContinueOnFailure, long, func() {
	var (
		folder *result.Folder
		live   result.Trial
		events []history.Event
	)
	plane := sharePlane()

	BeforeAll(func(ctx context.Context) {
		path := filepath.Join(GinkgoT().TempDir(), "w.yaml")
		writeFile(path, killedMidway)
		var err error
		folder, err = bench.Run(ctx, plane.options(ctx, "rfc0004,leader-elect=true,workers=1 --workload "+path))
		Expect(err).NotTo(HaveOccurred())
		live, events = folder.Trials[0], eventsOf(folder, folder.Trials[0])
	})

	It("has every request that the tap counted, and every write's change, on one clock", func() {
		Expect(slices.IsSortedFunc(events, func(a, b history.Event) int { return int(a.At - b.At) })).To(BeTrue())
		stored, created, phase := map[string]string{}, map[string]int64{}, ""
		for _, e := range events {
			if e.Change != nil {
				stored[e.Change.Object.Unstructured().GetResourceVersion()] = e.Change.Kind
			}
		}
		kinds := map[string]bool{}
		for _, e := range events[:slices.IndexFunc(events, func(e history.Event) bool { return e.Checkpoint != nil })] {
			if e.Phase != "" {
				phase = e.Phase
			}
			if r := e.Request; r != nil && r.Verb == "create" {
				if r.Changed {
					Expect(stored).To(HaveKey(r.ResourceVersion), "%+v", r)
					kinds[stored[r.ResourceVersion]] = true
				}
				if phase != "" {
					created[r.Resource+"."+r.Group]++
				}
			}
		}
		Expect(kinds).To(And(HaveKey("Deployment"), HaveKey("Lease"), HaveKey("Event")), "the workload declares neither Leases nor Events")
		Expect(live.Phases[0].API.Requests).To(ContainElement(And(
			HaveField("Verb", "create"), HaveField("Resource", "deployments"), HaveField("Group", "apps"), HaveField("Count", created["deployments.apps"]))))
	})

	It("shows a fault at the request that it waited for, and says when there was no such request", func() {
		crash := events[slices.IndexFunc(events, func(e history.Event) bool { return e.Phase == "crash" }):]
		request := slices.IndexFunc(crash, func(e history.Event) bool {
			return e.Request != nil && e.Request.Verb == "create" && e.Request.Resource == "services"
		})
		Expect(request).To(BeNumerically(">", 0))
		Expect(crash[request:]).To(ContainElement(HaveField("Exit", Equal(&history.Exit{Process: 1, Status: "signal: killed", Stopped: true}))))
		Expect(crash).NotTo(ContainElement(HaveField("Request", And(Not(BeNil()), HaveField("Verb", "create"), HaveField("Resource", "deployments")))))
		Expect(live.Faults).To(HaveExactElements(
			HaveField("What", "kill subject at create 1 of services"), HaveField("What", "drop watches at request 1 of nodes (there was no such request)")))
		Expect(live.Exits).To(BeEmpty())
	})

	It("alone gives back the violations and latencies", func() {
		Expect(live.Phases[1].Violations).To(ContainElement(HaveField("Kind", "missing")))
		Expect(live.Operations).To(ContainElements(HaveField("Outcome", result.Converged), HaveField("Outcome", result.TimedOut)))
		dir := filepath.Join(folder.Dir, live.Dir)
		operations, stripped := readFile(filepath.Join(dir, "operations.json")), live
		stripped.Faults, stripped.Phases = nil, slices.Clone(live.Phases)
		stripped.Phases[1].Violations = nil
		data, err := json.Marshal(stripped)
		Expect(err).NotTo(HaveOccurred())
		writeFile(filepath.Join(dir, "trial.json"), string(data))
		Expect(os.Remove(filepath.Join(dir, "operations.json"))).To(Succeed())

		succeed("report", folder.Dir)
		o := open(folder.Dir)
		Expect(o.folder.Trials[0]).To(And(HaveField("Operations", live.Operations), HaveField("Faults", live.Faults)))
		Expect(o.folder.Trials[0].Phases[1].Violations).To(Equal(live.Phases[1].Violations))
		Expect(o.Violations).To(HaveLen(len(live.Phases[1].Violations)))
		Expect(readFile(filepath.Join(dir, "operations.json"))).To(Equal(operations))
	})

	It("is named when it is damaged, with what to do", func() {
		path := filepath.Join(folder.Dir, live.Dir, result.HistoryFile)
		Expect(os.Truncate(path, 1000)).To(Succeed())
		succeed("report", folder.Dir)
		Expect(open(folder.Dir).Warnings).To(ContainElement(MatchRegexp(`is set aside: history.jsonl.gz cannot be judged \(line \d+: .*without that file.*--resume`)))
		Expect(os.Remove(path)).To(Succeed())
		Expect(result.Open(folder.Dir)).To(HaveField("Trials", ConsistOf(HaveField("Operations", live.Operations))))
	})
})

var _ = It("plan --out writes a workload that gives the same plan, with its seed", func() {
	path := filepath.Join(GinkgoT().TempDir(), "saved.yaml")
	succeed("plan", "mixed", "--seed", "7", "--set", "functions=6", "--out", path)
	Expect(succeed("plan", path)).To(Equal(succeed("plan", "mixed", "--seed", "7", "--set", "functions=6")))
	session := start("", "plan", "mixed", "--out", path)
	Eventually(session).Should(gexec.Exit(exitUsage))
	Expect(session.Err).To(gbytes.Say("give --out a new name"))
})
