package main

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
)

const tenants = `format: 1
params: {idle: 1ms}
objects:
  tenant: {template: {apiVersion: v1, kind: Namespace}}
  note: {template: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: "tenant-${index % 2}"}}}
phases:
  - {name: idle, steps: [{wait: "${params.idle}"}]}
  - {name: populate, steps: [{create: tenant, count: 2}, {create: note, count: 4}]}
  - {name: again, steps: [{recreate: tenant}, {create: note, count: 4}]}
  - {name: drain, steps: [{delete: tenant}]}
`

func tenantsFile() string {
	path := filepath.Join(GinkgoT().TempDir(), "tenants.yaml")
	writeFile(path, tenants)
	return path
}

var _ = Describe("a workload's own namespaces", Ordered, ContinueOnFailure, func() {
	plane := sharePlane()

	It("go with their objects and come again, in each trial", func(ctx context.Context) {
		o := plane.quick(ctx, "baseline rfc0004 --workload "+tenantsFile())
		Expect(o.Violations).To(BeEmpty())
		for side := range o.Sides {
			// Two tenants and their four notes go, and as many come.
			Expect(o.operations(side, "again")).To(And(HaveLen(12), HaveEach(HaveField("Outcome", Not(Equal(result.TimedOut))))))
		}
	})

	It("are refused where nothing deletes them", func() {
		session := start(GinkgoT().TempDir(), "run", "baseline", "--controllers", "none", "--workload", tenantsFile())
		Eventually(session).Should(gexec.Exit(exitUsage))
		Expect(string(session.Err.Contents())).To(ContainSubstring("the workload deletes namespaces"))
	})
})
