package reports_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

var _ = Describe("An evidence page", func() {
	It("gives a command that a reviewer can run, without the author's folder", func() {
		e := &result.Evidence{Title: "Claims", Command: []string{"reconbench", "evidence", "--out", "/home/author/pack", "--seed", "7"}}
		Expect(reports.EvidenceFiles(e, nil)).To(ContainElement(And(
			HaveField("Name", reports.EvidenceFile), HaveField("Data", ContainSubstring("\nreconbench evidence --seed 7\n")),
		)))
	})
})
