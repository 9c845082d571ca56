package reports_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/analysis"
)

var _ = Describe("A report on the real executor's profiles", func() {
	It("prints the RFC's six rows, and says once that nothing is sure", func() {
		reference := os.Getenv("RECONBENCH_REFERENCE_DIR")
		if reference == "" {
			Skip("set RECONBENCH_REFERENCE_DIR to the folder that holds Fission's profiles")
		}
		profiles := filepath.Join(reference, "profiles")
		folder, err := analysis.Import(filepath.Join(profiles, "4395fbefb"), filepath.Join(profiles, "c579ec554-w1"), GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		summary, err := analysis.Summarize(folder)
		Expect(err).NotTo(HaveOccurred())

		terminal := example{folder: folder, summary: summary}.terminal()
		for _, row := range []string{"machinery +27 +18", "workers +9 +6", "workqueue +34 +7", "reflectors +24 +20", "processors +12 +10", "listeners +22 +20"} {
			Expect(terminal).To(MatchRegexp(`\nrfc/` + row + ` `))
		}
		Expect(strings.Count(terminal, "unsure")).To(Equal(1))
	})
})
