package main

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
)

// follower copies a ConfigMap's data into the Deployment that names it, if that asks for it.
const follower = `package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const follow, audit = "shop.test/follow", "shop.test/audit"

func main() {
	mgr, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	c := mgr.GetClient()
	_ = ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, r ctrl.Request) (ctrl.Result, error) {
		var settings corev1.ConfigMap
		var all appsv1.DeploymentList
		if c.Get(ctx, r.NamespacedName, &settings) != nil || mgr.GetAPIReader().List(ctx, &all) != nil {
			return ctrl.Result{}, nil
		}
		for _, d := range all.Items {
			if d.Annotations[follow] == "true" && d.Spec.Template.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name == r.Name {
				d.Spec.Template.Annotations = settings.Data
				return ctrl.Result{}, c.Update(ctx, &d)
			}
		}
		return ctrl.Result{}, nil
	}))
	_ = mgr.Start(ctrl.SetupSignalHandler())
}
`

var _ = It("init makes a controller with no CRD do its work, from the example in its README that it acts on", long, func() {
	dir := GinkgoT().TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		writeFile(filepath.Join(dir, name), readFile(filepath.Join(repositoryRoot, name)))
	}
	writeFile(filepath.Join(dir, "main.go"), follower)
	writeFile(filepath.Join(dir, "README.md"), "```yaml\n"+`
{apiVersion: v1, kind: Service, metadata: {name: audited, annotations: {shop.test/audit: "true"}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: audited, annotations: {shop.test/audit: "true"}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {shop.test/follow: "true"}}
spec: {template: {spec: {containers: [{name: app, envFrom: [{configMapRef: {name: settings}}]}]}}}
`+"```\n")
	Eventually(start(dir, "init")).Should(gexec.Exit(0))
	Expect(readFile(filepath.Join(dir, scaffold.Dir, scaffold.WorkloadName))).To(And(
		ContainSubstring("Left out the Service from README.md: the operator wrote nothing for it."),
		ContainSubstring("web-${index}"), Not(ContainSubstring("kind: ReplicaSet}"))))

	args := "run --quick --out here --set objects=2 --set updates=2 --set operations=4 --set foreign=1 --set idle=0s --set rest=0s " + tolerateLag
	Eventually(start(dir, strings.Fields(args)...)).Should(gexec.Exit(0))
	Expect(open(filepath.Join(dir, "here")).operations(0, "updates")).To(And(
		HaveLen(2), HaveEach(And(HaveField("Kind", "set-configmap-deployment"), HaveField("Outcome", result.Converged)))))
})
