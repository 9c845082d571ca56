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

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/workloads"
)

// idleWorkload only lets the subject start.
const idleWorkload = "{format: 1, timeout: 5s, linger: 0s, phases: [{name: start, steps: [{wait: 1s}]}]}"

var _ = Describe("init's trial", long, func() {
	var project operator
	var dir string

	BeforeEach(func() {
		project = newOperator()
		dir = filepath.Join(project.dir, scaffold.Dir)
		Expect(os.Remove(filepath.Join(dir, scaffold.WorkloadName))).To(Succeed())
	})

	It("gives a workload that provokes the operator, and that it passes", func() {
		project.edit("internal/greeting/reconciler.go", "		WithEventFilter(predicate.GenerationChangedPredicate{}).", "		Owns(&corev1.ConfigMap{}).")
		project.edit("internal/greeting/reconciler.go", "	\"sigs.k8s.io/controller-runtime/pkg/predicate\"\n", "")
		Eventually(start(project.dir, "init")).Should(gexec.Exit(0))
		Expect(readFile(filepath.Join(dir, scaffold.WorkloadName))).NotTo(ContainSubstring("# Note"))

		args := "run --quick --out here --set objects=2 --set updates=2 --set operations=4 --set foreign=2 --set idle=0s --set rest=0s " + tolerateLag
		Eventually(start(project.dir, strings.Fields(args)...)).Should(gexec.Exit(0))
		o := open(filepath.Join(project.dir, "here"))
		Expect(o.Phases).To(ContainElements("foreign", "restart", "updates", "rest", "drift", "drain"))
		Expect(o.Violations).To(BeEmpty())
		Expect(o.folder.Trials[0].Phases).To(HaveEach(HaveField("Outstanding", BeEmpty())))
		Expect(o.operations(0, "foreign")).To(ContainElement(HaveField("Kind", "create-foreign_configmap")))
		Expect(o.operations(0, "updates")).To(And(
			HaveEach(HaveField("Outcome", result.Converged)),
			HaveExactElements(HaveField("Kind", "set-name-greeting"), HaveField("Kind", "set-name-greeting"), HaveField("Kind", "create-greeting"))))
		Expect(o.operations(0, "drift")).To(ContainElement(And(HaveField("Kind", "delete-configmap"), HaveField("Outcome", result.Converged))))
	})

	It("exits 2 if the subject cannot be built, and leaves the workload for the next init", func() {
		writeFile(filepath.Join(dir, scaffold.SubjectName), "format: 1\nname: broken\nbuild: [sh, -c, 'echo no compiler; exit 1']\nrun: ['{{.Bin}}']\n")
		session := start(project.dir, "init")
		Eventually(session).Should(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`the side broken (?s:.*)no compiler(?s:.*)run 'reconbench init' again, or add --offline`))
		Expect(filepath.Join(dir, scaffold.WorkloadName)).NotTo(BeAnExistingFile())

		Eventually(start(project.dir, "init", "--offline")).Should(gexec.Exit(0))
		Expect(readFile(filepath.Join(dir, scaffold.WorkloadName))).To(MatchRegexp(`schemas alone, because .*run 'reconbench init' again`))
		succeed("plan", filepath.Join(dir, scaffold.WorkloadName))
	})

	It("exits 3 if the subject does not start, also when it keeps every file", func() {
		writeFile(filepath.Join(dir, scaffold.SubjectName), "format: 1\nrun: [sh, -c, 'echo APP_IMAGE must be set; exit 1']\n")
		writeFile(filepath.Join(dir, scaffold.WorkloadName), idleWorkload)
		session := start(project.dir, "init")
		Eventually(session).Should(gexec.Exit(3))
		Expect(session.Err).To(gbytes.Say(`It needs the variable APP_IMAGE(?s:.*)The operator did not start. Correct .reconbench/subject.yaml`))
	})

	It("puts its flags before a positional argument, after which the program reads none", func() {
		Expect(os.Remove(filepath.Join(dir, scaffold.SubjectName))).To(Succeed())
		writeFile(filepath.Join(dir, scaffold.WorkloadName), idleWorkload)
		writeFile(filepath.Join(project.dir, "config", "manager.yaml"), `{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {
			selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: manager, image: a, args: [serve]}]}}}}`)
		session := start(project.dir, "init")
		Eventually(session).Should(gexec.Exit(0))
		Expect(string(session.Err.Contents())).NotTo(ContainSubstring("served no"))
		Expect(readFile(filepath.Join(dir, scaffold.SubjectName))).To(ContainSubstring("={{.MetricsAddr}}\n  - '{{.Args}}'\n"))
	})

	It("writes a gate that can pass for an operator that does not count its reconciles, and for no other", func() {
		gate := filepath.Join(dir, scaffold.GateName)
		Expect(os.RemoveAll(gate)).To(Succeed())
		writeFile(filepath.Join(dir, scaffold.WorkloadName), idleWorkload)
		Eventually(start(project.dir, "init")).Should(gexec.Exit(0))
		Expect(gate).NotTo(BeAnExistingFile())

		writeFile(filepath.Join(dir, scaffold.SubjectName), "package: ../cmd\ncrds: [../config/crd/bases]\nrun: ['{{.Bin}}']\n")
		Eventually(start(project.dir, "init")).Should(gexec.Exit(0))
		others := slices.DeleteFunc(bench.DefaultGate().Budgets, func(b result.Budget) bool { return b.Metric == "reconciles/total" })
		Expect(bench.LoadGate(gate, &workloads.Plan{})).To(Equal(&result.Gate{Budgets: others}))
	})

	It("adds the CRD that a controller waits for, and not one that the operator only asks about", func() {
		Expect(os.Remove(filepath.Join(dir, scaffold.SubjectName))).To(Succeed())
		const reconciler = "internal/greeting/reconciler.go"
		project.edit(reconciler, "	return ctrl.NewControllerManagedBy(mgr).", `
			_, err := mgr.GetRESTMapper().RESTMapping(schema.GroupKind{Group: "other.test", Kind: "Monitor"}, "v1")
			mgr.GetLogger().Error(err, "going on without monitors")
			route := &unstructured.Unstructured{}
			route.SetGroupVersionKind(schema.GroupVersionKind{Group: "routes.k8s.io", Version: "v1", Kind: "Route"})
			return ctrl.NewControllerManagedBy(mgr).Owns(route).`)
		project.edit(reconciler, "import (", `import ("k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"; "k8s.io/apimachinery/pkg/runtime/schema"`)
		writeFile(filepath.Join(dir, scaffold.WorkloadName), idleWorkload)
		session := start(project.dir, "init")
		Eventually(session).Should(gexec.Exit(0))
		Expect(session.Err).To(gbytes.Say("Trying it again"))
		Expect(os.ReadDir(filepath.Join(dir, "crds"))).To(HaveExactElements(HaveField("Name()", "routes.routes.k8s.io.yaml")))
		Expect(readFile(filepath.Join(dir, scaffold.SubjectName))).To(ContainSubstring("- crds/routes.routes.k8s.io.yaml\n"))
	})
})
