package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
)

const ownClaims = `
title: A <b>smaller</b> queue
runs:
  queues: {sides: ["baseline,queue=classic", baseline], workload: idle.yaml}
claims:
  - id: 1
    published: The same | controllers
    measured: ${queues.steps()[0].show('controllers/count', 'idle')}
    check: queues.steps()[0].change('controllers/count', 'idle') == 0.0
  - id: 2
    published: Fewer goroutines
    measured: ${queues.steps()[0].show('goroutines/queue', 'idle')}
    check: queues.steps()[0].change('goroutines/queue', 'idle') < 0
sections:
  - {title: Goroutines, charts: [queues/goroutines]}
`

var _ = Describe("evidence", func() {
	read := func(path ...string) string {
		GinkgoHelper()
		data, err := os.ReadFile(filepath.Join(path...))
		Expect(err).NotTo(HaveOccurred())
		return string(data)
	}
	claimsIn := func(pack string) (claims []result.Claim) {
		GinkgoHelper()
		Expect(json.Unmarshal([]byte(read(pack, "claims.json")), &claims)).To(Succeed())
		return claims
	}

	It("judges an author's own claims, also after an interruption, and rebuilds the page from the captures", func() {
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "claims.yaml"), []byte(ownClaims), 0o644)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "idle.yaml"), []byte("format: 1\nextends: fission\nlinger: 0s\nphases: [{name: idle}]\n"), 0o644)).To(Succeed())
		pack := filepath.Join(dir, "pack")
		args := []string{"evidence", "--claims", filepath.Join(dir, "claims.yaml"), "--out", pack, tolerateLag}

		session := start("", args...)
		Eventually(session.Err).Should(gbytes.Say(`trial 2/2`))
		Eventually(session.Interrupt()).Should(gexec.Exit(exitInterrupted))
		Expect(claimsIn(pack)).To(HaveEach(HaveField("Verdict", result.Inconclusive)))
		Expect(read(pack, "evidence.md")).To(ContainSubstring("The pack is incomplete."))

		Expect(succeed(args...)).To(ContainSubstring("2 verdicts: 1 confirmed, 1 refuted."))
		Expect(claimsIn(pack)).To(HaveExactElements(
			And(HaveField("Verdict", result.Confirmed), HaveField("Measured", "9 → 9")),
			And(HaveField("Verdict", result.Refuted), HaveField("Measured", "20 → 47")),
		))
		page := read(pack, "evidence.md")
		Expect(page).To(And(ContainSubstring(`The same \| controllers`), Not(ContainSubstring("<b>")), ContainSubstring("(charts/queues-goroutines.svg)")))
		Expect(read(pack, "charts", "queues-goroutines.svg")).To(ContainSubstring("<svg"))

		Expect(os.Remove(filepath.Join(pack, "evidence.md"))).To(Succeed())
		succeed("report", pack)
		Expect(read(pack, "evidence.md")).To(Equal(page))
	})

	It("has all 15 claims of RFC-0004 by default", func() {
		dir := GinkgoT().TempDir()
		standIns(dir)("etcd", hangs(dir))
		pack := filepath.Join(dir, "pack")
		session := start("", "evidence", "--out", pack)
		Eventually(session.Err).Should(gbytes.Say(`The run real is left out(?s:.*)run 1/`))
		Eventually(session.Interrupt()).Should(gexec.Exit(exitInterrupted))
		var ids []int
		for _, c := range claimsIn(pack) {
			ids = append(ids, c.ID)
		}
		Expect(slices.Compact(ids)).To(Equal([]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}))
	})
})
