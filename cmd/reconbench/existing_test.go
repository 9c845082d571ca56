package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/envtest"
	fissionv1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// bystanders would be reconciled, swept, judged or cleaned up by a run that strayed.
const bystanders = `
{apiVersion: v1, kind: Namespace, metadata: {name: reconbench-abcde-default}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: copied, labels: {reconbench/trial: abcde}, annotations: {reconbench/heartbeat: then}}}
---
apiVersion: fission.io/v1
kind: Function
metadata: {name: fn-0, namespace: default}
spec:
  environment: {name: env-0, namespace: default}
  package: {packageref: {name: code, namespace: default}}
  InvokeStrategy: {StrategyType: execution, ExecutionStrategy: {ExecutorType: newdeploy, MinScale: 1, MaxScale: 2}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: theirs
  namespace: default
  labels: {executorType: newdeploy, functionName: fn-0, functionNamespace: default, functionUid: other}
  annotations: {executorInstanceId: other}
spec:
  replicas: 0
  selector: {matchLabels: {app: theirs}}
  template: {metadata: {labels: {app: theirs}}, spec: {containers: [{name: c, image: none}]}}
`

var _ = Describe("A run on an existing cluster", Ordered, longest, func() {
	var (
		owner           client.Client
		dir, kubeconfig string
		key             []byte
		before          map[string]string
	)
	list := func(ctx context.Context, apiVersion, kind string) []unstructured.Unstructured {
		GinkgoHelper()
		objects := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
		Expect(owner.List(ctx, objects)).To(Succeed())
		return objects.Items
	}
	// census returns the resourceVersion of everything that a run could add or disturb.
	census := func(ctx context.Context) map[string]string {
		GinkgoHelper()
		versions := map[string]string{}
		for kind, apiVersion := range map[string]string{
			"Namespace": "v1", "Service": "v1", "Pod": "v1", "Deployment": "apps/v1", "ReplicaSet": "apps/v1",
			"Function": "fission.io/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
		} {
			for _, object := range list(ctx, apiVersion, kind) {
				versions[kind+" "+object.GetNamespace()+"/"+object.GetName()] = object.GetResourceVersion()
			}
		}
		return versions
	}
	write := func(name, text string) {
		GinkgoHelper()
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700)).To(Succeed())
	}
	launch := func(args string) *gexec.Session {
		return start(dir, append([]string{"run", "--quick", tolerateLag, "--kubeconfig", kubeconfig}, strings.Fields(args)...)...)
	}

	BeforeAll(func(ctx context.Context) {
		crds, err := fissionv1.CRDs()
		Expect(err).NotTo(HaveOccurred())
		options := envtest.Options{Controllers: envtest.Real}
		for _, crd := range crds {
			if crd.Spec.Names.Kind == "Function" { // Environments are left for the run to install
				crd.Spec.Names.ShortNames = []string{"theirs"}
				options.CRDs = append(options.CRDs, crd)
			}
		}
		cluster, err := envtest.Start(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(cluster.Stop)
		cfg := cluster.Config()
		owner, err = client.New(cfg, client.Options{})
		Expect(err).NotTo(HaveOccurred())
		for text := range strings.SplitSeq(bystanders, "---") {
			object := &unstructured.Unstructured{}
			Expect(yaml.Unmarshal([]byte(text), &object.Object)).To(Succeed())
			Expect(owner.Create(ctx, object)).To(Succeed())
		}
		Eventually(func() []unstructured.Unstructured { return list(ctx, "apps/v1", "Deployment") }).
			Should(ConsistOf(HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("conditions", ContainElement(HaveKeyWithValue("reason", "NewReplicaSetAvailable")))))))

		// The credentials come from an exec plugin, as a cloud's do.
		dir, key = GinkgoT().TempDir(), cfg.KeyData
		kubeconfig = filepath.Join(dir, "kubeconfig")
		const apiVersion = "client.authentication.k8s.io/v1"
		write("credential", fmt.Sprintf(`{"apiVersion":%q,"kind":"ExecCredential","status":{"clientCertificateData":%q,"clientKeyData":%q}}`, apiVersion, cfg.CertData, key))
		Expect(clientcmd.WriteToFile(api.Config{
			Clusters: map[string]*api.Cluster{"c": {Server: cfg.Host, CertificateAuthorityData: cfg.CAData}},
			AuthInfos: map[string]*api.AuthInfo{"u": {Exec: &api.ExecConfig{
				APIVersion: apiVersion, Command: "cat", Args: []string{filepath.Join(dir, "credential")}, InteractiveMode: api.NeverExecInteractiveMode,
			}}},
			Contexts: map[string]*api.Context{"shared": {Cluster: "c", AuthInfo: "u"}}, CurrentContext: "shared",
		}, kubeconfig)).To(Succeed())
		before = census(ctx)
	})
	AfterEach(func(ctx context.Context) { Expect(census(ctx)).To(Equal(before)) })

	It("refuses what cannot stay in its namespaces", func() {
		write("role.yaml", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}}")
		write("manifests.yaml", "{format: 1, run: [sleep, '60'], manifests: [role.yaml]}")
		write("token.yaml", "{format: 1, run: [echo, '{{.Token}}']}")
		write("wide.yaml", `{format: 1, objects: {role: {template: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}}}, phases: [{name: one, steps: [{create: role}]}]}`)
		for args, message := range map[string]string{
			"baseline":                 `its contexts: ["shared"]`,
			"baseline --context other": `its contexts: ["shared"]`,
			"baseline --context shared --kubeconfig=":          "needs a kubeconfig file",
			"baseline --context shared --kubeconfig absent":    "no such file",
			"baseline --context shared --controllers real":     "has its own controllers",
			"baseline --context shared --workload slow-create": "only the simulator can slow pods",
			"baseline --context shared --workload wide.yaml":   "ClusterRole is cluster-scoped",
			"manifests.yaml --context shared":                  "ClusterRole among its manifests",
			"token.yaml --context shared":                      "{{.Token}}",
		} {
			session := launch(args)
			Eventually(session).Should(gexec.Exit(exitUsage), args)
			Expect(string(session.Err.Contents())).To(ContainSubstring(message))
		}
	})

	It("cleans up on Ctrl-C, and after a crash, and converges beside other people's objects", func(ctx context.Context) {
		const workload = " --context shared --workload function-churn --set functions=3 --set operations=4"
		// midway returns a run whose subject has a finalizer on a Function.
		midway := func() *gexec.Session {
			session := launch("rfc0004,finalizer=true" + workload)
			Eventually(func() []unstructured.Unstructured {
				Expect(session).NotTo(gexec.Exit())
				return list(ctx, "fission.io/v1", "Function")
			}).Should(ContainElement(WithTransform(func(o unstructured.Unstructured) []string { return o.GetFinalizers() }, Not(BeEmpty()))))
			return session
		}

		Eventually(midway().Interrupt()).Should(gexec.Exit(exitInterrupted))
		Expect(census(ctx)).To(Equal(before))

		Eventually(midway().Kill()).Should(gexec.Exit())
		Expect(census(ctx)).NotTo(Equal(before))

		session := launch("rfc0004,function-namespace=work,owner-refs=false,leader-elect=true --out out" + workload)
		Eventually(session).Should(gexec.Exit(0))
		Expect(string(session.Err.Contents())).To(And(
			ContainSubstring("left by a run that died"), ContainSubstring("functions.fission.io differs"), Not(ContainSubstring("refused"))))
		o := open(filepath.Join(dir, "out"))
		Expect(o.Violations).To(BeEmpty())
		Expect(o.folder.Run.Environment.Controllers).To(Equal("the existing cluster's own"))
		Expect(o.folder.Trials[0].Operations).To(And(
			HaveEach(HaveField("Object", HavePrefix("default/"))), ContainElement(HaveField("Outcome", BeEquivalentTo("converged")))))

		By("recording the trial's own objects only")
		kinds := map[string]bool{}
		for _, e := range eventsOf(o.folder, o.folder.Trials[0]) {
			if e.Change != nil {
				kinds[e.Change.Kind] = true
				Expect(e.Change.Namespace).To(And(HavePrefix("reconbench-"), Not(HavePrefix("reconbench-abcde"))))
			}
		}
		Expect(kinds).To(And(HaveKey("Function"), HaveKey("Deployment"), HaveKey("Lease")))

		Expect(filepath.WalkDir(filepath.Join(dir, "out"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				Expect(os.ReadFile(path)).NotTo(Or(ContainSubstring("PRIVATE KEY"), ContainSubstring(base64.StdEncoding.EncodeToString(key))), path)
			}
			return err
		})).To(Succeed())
	})
})
