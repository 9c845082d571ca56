package main

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
)

const upgradeOnly = "compare --base main --quick --explore 0"

// newServedShop commits a shop whose Pods run, and that has a Service and a generated password too.
func newServedShop() operator {
	GinkgoHelper()
	o := newShop()
	o.edit("main.go", "		web.Spec.Paused = true\n", "")
	o.edit("main.go", `	"log"`, `	"crypto/rand"`+"\n"+`	"log"`)
	o.edit("main.go", "type reconciler struct", "var known = map[string]bool{}\n\ntype reconciler struct")
	o.edit("main.go", "	page, web :=", `	door, key := &corev1.Service{}, &corev1.Secret{}
	if err := keep(door, func() {
		door.Spec.Selector, door.Spec.Ports = map[string]string{"shop": shop.GetName()}, []corev1.ServicePort{{Port: 80}}
	}); err != nil {
		return ctrl.Result{}, err
	}
	if err := keep(key, func() {
		if key.Data == nil {
			key.Data = map[string][]byte{"password": []byte(rand.Text())}
		}
		known[key.Name] = true
	}); err != nil {
		return ctrl.Result{}, err
	}
	page, web :=`)
	git(o.dir, "commit", "-am", "Serve")
	return o
}

var _ = DescribeTable("an upgrade", longest, slow, func(file, before, after string, code int, opening string) {
	project := newServedShop()
	project.edit(file, before, after)
	compared := project.command(code, upgradeOnly)
	Expect(strings.Join(compared.Opening, "\n")).To(MatchRegexp(opening))
},
	Entry("that changes a selector", "main.go", "	var variables", "	web.Spec.Template.Labels[\"tier\"], web.Spec.Selector.MatchLabels[\"tier\"] = \"web\", \"web\"\n	var variables",
		exitGate, `Wrong: Upgrading makes every reconcile fail, for 3 of 3 objects: .*spec.selector.*field is immutable`),
	Entry("to a head whose restart replaces a password", "main.go", "key.Data == nil", "!known[key.Name]",
		exitGate, `Wrong: A restart replaces the generated credential in Secret data.password, for 3 of 3 objects`),
	Entry("to a head whose Service selects no Pod", "main.go", `{"shop": shop.GetName()}`, `{"shop": "nothing"}`,
		exitGate, `Wrong: broken Service selector at populate.*it works, as on base, but its selector shop=nothing selects none`),
	Entry("that requires a field", "crd.yaml", "[message]", "[message, banner]",
		exitGate, `Wrong: CRD Shop spec.banner is now required. That breaks existing objects`),
)

var _ = Describe("an upgrade", longest, slow, func() {
	It("opens with the Pods that it restarts, also across a changed CRD, and fails for that if the gate asks", func() {
		project := newServedShop()
		project.edit("main.go", "	var variables", "	web.Spec.Template.Annotations = map[string]string{\"scrape\": \"yes\"}\n	var variables")
		project.edit("crd.yaml", "                banner:", "                motto: {type: string}\n                banner:")
		writeFile(filepath.Join(project.dir, "gate.yaml"), "restarts: fail")
		compared := project.command(exitGate, upgradeOnly)
		const field = "Deployment spec.template.metadata.annotations.scrape"
		Expect(compared.stdout).To(HavePrefix("Upgrading restarts the Pods of 3 of 3 objects, since it changes " + field + ". The gate failed."))
		Expect(compared.Upgrade).To(And(HaveField("Restarted", 3), HaveField("Fields", ConsistOf(field)), HaveField("Takeover.Requests", BeNumerically(">", compared.Upgrade.Restart.Requests))))
		Expect(compared.Gate.ToAccept.Names).To(ConsistOf("upgrade restarted " + field))
	})

	It("fails if it leaves a child beside its successor, and saves a workload that repeats that", func() {
		project := newServedShop()
		project.edit("main.go", "child.SetName(shop.GetName())", "child.SetName(shop.GetName())\n		if _, web := child.(*appsv1.Deployment); web {\n			child.SetName(shop.GetName() + \"-web\")\n		}")
		project.edit("main.go", `{"shop": web.Name}`, `{"shop": web.Name[:len("shop-0")]}`)
		compared := project.command(exitGate, upgradeOnly)
		Expect(compared.stdout).To(ContainSubstring("Upgrading leaves the old Deployment <name> beside the new Deployment <name>-web, for 3 of 3 objects."))
		again := project.command(exitGate, "compare --base main --quick --workload "+filepath.Join(compared.folder.Dir, compared.CaseFindings()[0].Workload)+noSearch)
		Expect(again.Violations).To(ContainElement(And(HaveField("Side", "head"), HaveField("Kind", "leaked"), HaveField("Phase", "takeover"))))
	})

	It("reports what a rollback leaves stuck, and does not fail for it", func() {
		project := newServedShop()
		project.edit("workload.yaml", "linger: 0s", "linger: 0s\ntimeout: 5s")
		git(project.dir, "commit", "-am", "Wait less")
		project.edit("main.go", "	var spec Spec\n", `	if shop.GetDeletionTimestamp() != nil {
		shop.SetFinalizers(nil)
		return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, shop))
	} else if shop.GetFinalizers() == nil {
		shop.SetFinalizers([]string{"reconbench.test/close"})
		return ctrl.Result{}, r.Update(ctx, shop)
	}
	var spec Spec
`)
		compared := project.command(0, upgradeOnly)
		Expect(compared.Opening[0]).To(HavePrefix("Behaviour changed."))
		Expect(compared.CaseFindings()).To(ConsistOf(And(HaveField("Stage", result.StageRollback), HaveField("Kind", "stuck"), HaveField("Objects", 3))))
	})

	It("runs each version as its own ServiceAccount, and so finds a right that only the takeover needs", func() {
		project := newServedShop()
		role := func(name, verbs string) string {
			return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + name + "}, rules: [" +
				"{apiGroups: [''], resources: [services], verbs: ['*']}, {apiGroups: ['*'], resources: ['*'], verbs: [" + verbs + "]}]}"
		}
		writeFile(filepath.Join(project.dir, "role.yaml"), role("old", "'*'"))
		project.edit("subject.yaml", "crds:", "serviceAccount: old\nroles: [role.yaml]\ncrds:")
		git(project.dir, "add", ".")
		git(project.dir, "commit", "-m", "Limit it")
		// A new ConfigMap has the key from the start, and an old one needs an update.
		project.edit("main.go", `{"title": "shop"}`, `{"title": "shop", "layout": "two"}`)
		project.edit("subject.yaml", "serviceAccount: old", "serviceAccount: new")
		writeFile(filepath.Join(project.dir, "role.yaml"), role("new", "get, list, watch, create"))
		compared := project.command(exitGate, upgradeOnly)
		Expect(compared.stdout).To(MatchRegexp(`Upgrading makes every reconcile fail, for 3 of 3 objects: .*serviceaccount:default:new.* cannot update`))
		Expect(compared.faults()).To(BeEmpty(), "on a clean cluster")
	})

	It("has a hunt crash the head in the middle of it", func() {
		project := newServedShop()
		// It notes that it has migrated before it has. A new object needs no migration.
		project.edit("main.go", "	door, key :=", `	if old := (&corev1.ConfigMap{}); shop.GetAnnotations()["migrated"] == "" {
		exists := r.Get(ctx, request.NamespacedName, old) == nil
		shop.SetAnnotations(map[string]string{"migrated": "yes"})
		if err := r.Update(ctx, shop); err != nil || !exists {
			return ctrl.Result{}, err
		}
		old.Labels = map[string]string{"layout": "two"}
		return ctrl.Result{}, r.Update(ctx, old)
	}
	door, key :=`)
		out := filepath.Join(GinkgoT().TempDir(), "out")
		Eventually(start(project.dir, strings.Fields("hunt subject.yaml --base main --faults crash --no-pairs --patience 2s --out "+out)...)).Should(gexec.Exit(exitGate))
		hunted, err := result.HuntManifest.Read(out)
		Expect(err).NotTo(HaveOccurred())
		Expect(hunted.Findings).To(ConsistOf(And(HaveField("Kind", "stale"), HaveField("Operations", ContainElement("upgrade")))))
	})
})
