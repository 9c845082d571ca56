package result_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

func TestResult(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "result")
}

var _ = Describe("a result folder", func() {
	var dir string
	var folder *result.Folder
	run := result.Run{Sides: []result.Side{{Name: "a"}, {Name: "../b; rm"}}, Trials: 2}

	BeforeEach(func() {
		dir = filepath.Join(GinkgoT().TempDir(), "out")
		var err error
		folder, err = result.Create(dir, run)
		Expect(err).NotTo(HaveOccurred())
	})

	It("opens with what was stored, in the order it ran", func() {
		for _, t := range []result.Trial{
			{Side: "../b; rm", Round: 1, Position: 1, Attempt: 1, Invalid: "lag"},
			{Side: "../b; rm", Round: 1, Position: 1, Attempt: 2, Operations: []result.Operation{{Kind: "create", Latency: 0.5}}},
			{Side: "a", Round: 1, Position: 2, Attempt: 1, Timeline: []result.Sample{{At: 1}}},
		} {
			Expect(folder.AddTrial(t, map[string][]byte{"phase1/heap": []byte(t.Side)})).To(Succeed())
		}
		opened, err := result.Open(dir)
		Expect(err).NotTo(HaveOccurred())
		Expect(opened).To(Equal(folder))
		valid := opened.Valid("../b; rm")
		Expect(valid).To(ConsistOf(HaveField("Dir", "trials/side2-round01-attempt2")))
		Expect(opened.ReadCapture(valid[0], "phase1/heap")).To(BeEquivalentTo("../b; rm"))
		_, err = opened.ReadCapture(valid[0], "../../run.json")
		Expect(err).To(MatchError(ContainSubstring("outside the trial")))
	})

	It("has its attribution trials last, before and after it is opened, in whatever order they were stored", func() {
		for _, t := range []result.Trial{
			{Side: "a", Round: 2, Position: 1, Attempt: 1},
			{Side: "a", Attribution: true, Position: 1, Attempt: 1},
			{Side: "a", Round: 1, Position: 1, Attempt: 1},
		} {
			Expect(folder.AddTrial(t, nil)).To(Succeed())
		}
		Expect(folder.Trials).To(HaveExactElements(HaveField("Round", 1), HaveField("Round", 2), HaveField("Attribution", true)))
		Expect(result.Open(dir)).To(Equal(folder))
	})

	It("holds nothing of a trial that could not be written whole", func() {
		clashing := map[string][]byte{"file": nil, "file/below": nil}
		Expect(folder.AddTrial(result.Trial{Side: "a", Round: 1}, clashing)).NotTo(Succeed())
		Expect(os.ReadDir(filepath.Join(dir, "trials"))).To(BeEmpty())
	})

	It("passes over a trial that a kill left half written", func() {
		Expect(os.MkdirAll(filepath.Join(dir, "trials", ".side1-round01"), 0o755)).To(Succeed())
		Expect(result.Open(dir)).To(HaveField("Trials", BeEmpty()))
	})

	It("overwrites neither a result nor a file", func() {
		for _, taken := range []string{dir, filepath.Join(dir, "run.json")} {
			_, err := result.Create(taken, run)
			Expect(err).To(MatchError(result.ErrOccupied))
		}
	})

	DescribeTable("says why it cannot be opened", func(content, want string) {
		Expect(os.WriteFile(filepath.Join(dir, "run.json"), []byte(content), 0o644)).To(Succeed())
		_, err := result.Open(dir)
		Expect(err).To(MatchError(ContainSubstring(want)))
	},
		Entry("a newer format", `{"format": 2, "sides": 7}`, "is in format 2, and this reconbench reads up to format 1"),
		Entry("another program's file", `{"name": "x"}`, "is not a result folder"),
		Entry("a cut file", `{"format": 1, "si`, "run.json is damaged"),
		Entry("no side", `{"format": 1}`, "names no side"),
	)
})
