package workload_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
)

// builtInInput is a controller with no CRD, whose source has some texts.
func builtInInput(watched []string, texts []string, samples ...string) workload.Input {
	in := inputOf(crd("Unused", "Namespaced", version("v1", "")), samples...)
	in.CRDs, in.CRDPaths, in.Watched, in.Texts = nil, nil, watched, map[string]bool{}
	for _, text := range texts {
		in.Texts[text] = true
	}
	return in
}

// populated returns what a workload creates for one copy of each sample, by KIND/NAME, and the workload's notes.
func populated(in workload.Input) (map[string]map[string]any, string) {
	path, notes := fromSchemas(in)
	objects := map[string]map[string]any{}
	for _, phase := range planOf(path, map[string]string{"objects": "1"}).Script() {
		for _, e := range phase.Entries {
			if phase.Name == "populate" && e.Op != nil {
				o := decode([]byte(e.Op.Body))
				o.SetNamespace(e.Op.Namespace)
				objects[o.GetKind()+"/"+e.Op.Name] = o.Object
			}
		}
	}
	return objects, notes
}

func withField(path string, value any) OmegaMatcher {
	return WithTransform(func(object map[string]any) any {
		found, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(path, ".")...)
		return found
	}, Equal(value))
}

func annotated(kind, name, key string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s, annotations: {%s: 'true'}}}\n", kind, name, key)
}

var _ = Describe("A controller of built-in kinds", func() {
	DescribeTable("gets the examples that bear a key of its source", func(text string) {
		objects, _ := populated(builtInInput([]string{"Secret"}, []string{text, "shop.test/ignore", "app.kubernetes.io/name"},
			annotated("Service", "other", "other.test/publish"), annotated("Service", "idle", "shop.test/ignore"),
			annotated("Service", "common", "app.kubernetes.io/name"), annotated("Service", "web", "shop.test/publish")))
		Expect(objects).To(And(HaveLen(1), HaveKey("Service/web-0")))
	},
		Entry("spelt out", "shop.test/publish"), Entry("or built on its domain", "shop.test/"),
	)

	It("gets a guess for a watched kind, if no example bears a key", func() {
		objects, notes := populated(builtInInput([]string{"Namespace"}, []string{"shop.test/team", "shop.test/ignore", "shop.test/v1", "application/json"}))
		Expect(objects).To(HaveKeyWithValue("Namespace/namespace-0", withField("metadata.labels", map[string]any{"shop.test/team": "true"})))
		Expect(notes).To(ContainSubstring("some objects are guesses"))
	})

	It("passes over an example with a value of the wrong type", func() {
		bad := strings.Replace(annotated("Service", "bad", "shop.test/publish"), "kind:", "spec: {ports: [{port: http}]}, kind:", 1)
		objects, _ := populated(builtInInput(nil, []string{"shop.test/publish"}, bad, annotated("Service", "good", "shop.test/publish")))
		Expect(objects).To(And(HaveLen(1), HaveKey("Service/good-0")))
	})

	It("gives each copy its own ConfigMap to change, and shares a Secret that is not watched", func() {
		in := builtInInput([]string{"ConfigMap"}, []string{"configmap.shop.test/follow"}, `
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: web, annotations: {configmap.shop.test/follow: settings}}
spec: {template: {spec: {containers: [{name: app, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: login}}]}]}}}
`, plain("Secret", "login"))
		objects, _ := populated(in)
		Expect(objects).To(And(HaveLen(3), HaveKey("Secret/login"), HaveKey("ConfigMap/web-deployment-0"), HaveKeyWithValue("Deployment/web-0", And(
			withField("apiVersion", "apps/v1"), withField("metadata.annotations", map[string]any{"configmap.shop.test/follow": "web-deployment-0"})))))
		path, _ := fromSchemas(in)
		Expect(opsOf(planOf(path, nil), "churn")).To(HaveEach(HavePrefix("set-configmap web-")))
	})

	It("lets a fragment with no container name a Secret, if Secrets are watched", func() {
		objects, _ := populated(builtInInput([]string{"Secret"}, []string{"shop.test/follow"}, annotated("Deployment", "web", "shop.test/follow")))
		Expect(objects).To(And(HaveLen(2), HaveKey("Secret/web-deployment-0"), HaveKeyWithValue("Deployment/web-0", withField("spec.template.spec.containers", []any{
			map[string]any{"name": "app", "image": "example.invalid/app:1", "envFrom": []any{map[string]any{"secretRef": map[string]any{"name": "web-deployment-0"}}}},
		}))))
	})

	It("brings the object and the namespaces that an annotation names, and tries examples with different keys first", func() {
		secret := func(name, mark string) string {
			return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: {shop.test/%s}}}\n", name, mark)
		}
		var same string
		for i := range 6 {
			same += secret(fmt.Sprint("replica", i), "copy-from: vault/original")
		}
		in := builtInInput(nil, []string{"shop.test/"}, same, plain("Secret", "original"), secret("pushed", "copy-to: 'east, west-[0-9]'"))
		objects, _ := populated(in)
		Expect(objects).To(HaveKeyWithValue("Secret/original", withField("metadata.namespace", "vault")))
		data, err := draftOf(in).Trial("")
		Expect(err).NotTo(HaveOccurred())
		Expect(planOf(save(data), nil).Namespaces).To(ConsistOf("default", "vault", "east"))
	})

	It("has objects and updates of every kind that the apiserver takes", func(ctx context.Context) {
		for kind := range workload.BuiltInKinds() {
			path, _ := fromSchemas(builtInInput([]string{kind}, nil))
			plan := planOf(path, map[string]string{"objects": "2", "updates": "2", "rate": "500"})
			session := startSession(ctx, plan)
			for i, phase := range plan.Phases {
				if phase.Name == "populate" || phase.Name == "updates" {
					Expect(session.Drive(ctx, i, noSubject{})).To(Succeed(), kind)
					Expect(session.Checkpoint(ctx)).To(HaveField("Operations", HaveLen(2)), kind)
				}
			}
		}
	})
})

var _ = Describe("An operator with CRDs", func() {
	const named = "x-kubernetes-preserve-unknown-fields: true"

	It("gets a built-in object that names its resources, after the chain that it needs", func() {
		job := func(name, key string) string {
			return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {generateName: %s-, labels: {%s: fast}}}", name, key)
		}
		in := inputOf(crd("LocalLane", "Namespaced", version("v1", named))+crd("MachineShape", "Cluster", version("v1", named)),
			sample("LocalLane", "fast", "{shapes: [{name: big}]}"), sample("MachineShape", "big", "{size: 1}"),
			job("plain", "shop.test/colour"), job("build", "shop.test/lane-name"))
		in.Texts = map[string]bool{"shop.test/lane-name": true, "shop.test/colour": true}
		path, _ := fromSchemas(in)
		Expect(opsOf(planOf(path, map[string]string{"objects": "1"}), "populate")).To(
			HaveExactElements("create big", "create fast", "create fast-0", "create big-0", "create build-0"))
	})

	It("keeps the kind that runs Pods, and the one with most samples, among many", func() {
		var crds, samples string
		for i := range 9 {
			crds, samples = crds+crd(fmt.Sprint("Kind", i), "Namespaced", version("v1", named)), samples+sample(fmt.Sprint("Kind", i), "a", "{text: a}")
		}
		objects, notes := populated(inputOf(crds+crd("Server", "Namespaced", version("v1", named)),
			samples+sample("Kind8", "b", "{text: a}")+sample("Server", "a", "{replicas: 1}")))
		Expect(objects).To(And(HaveKey("Server/a-0"), HaveKey("Kind8/a-0")))
		Expect(notes).To(ContainSubstring("left out Kind6, Kind7."))
	})

	It("takes a page's sample in place of a stub, but not for a kind that only a page has", func() {
		const size = "properties: {size: {type: integer}}"
		in := inputOf(crd("App", "Namespaced", version("v1", size))+crd("Report", "Namespaced", version("v1", size)),
			sample("App", "stub", ""), sample("App", "shown", "{size: 1}")+sample("Report", "made", "{size: 1}"))
		in.Files[1].Path = "README.md"
		objects, _ := populated(in)
		Expect(objects).To(And(HaveLen(1), HaveKey("App/shown-0")))
	})

	It("puts what a sample names where the operator will look for it", func() {
		objects, _ := populated(inputOf(crd("App", "Namespaced", version("v1", named)),
			sample("App", "a, namespace: shop", "{secretRef: {name: login}, configMapRef: {name: settings, namespace: far}}"),
			plain("Secret", "login, namespace: elsewhere")+plain("ConfigMap", "settings")))
		Expect(objects).To(And(
			HaveKeyWithValue("Secret/login", withField("metadata.namespace", "shop")), HaveKeyWithValue("ConfigMap/settings", withField("metadata.namespace", "far"))))
	})

	It("gives each copy its own name for a Secret that is named after the sample, and that no file has", func() {
		objects, _ := populated(inputOf(crd("App", "Namespaced", version("v1", named)), sample("App", "db", "{size: 1, secretName: db-login}")))
		Expect(objects).To(HaveKeyWithValue("App/db-0", withField("spec.secretName", "db-login-0")))
	})

	It("fills in a sample's placeholders so that they still agree, and names them", func() {
		const schema = `properties: {host: {type: string}, port: {type: integer}, mode: {type: string, enum: [fast]}, image: {type: string}, page: {type: string},
  secretRef: {type: object, properties: {name: {type: string}, namespace: {type: string}}}}`
		objects, notes := populated(inputOf(crd("App", "Namespaced", version("v1", schema)),
			sample("App", "MY_APP, namespace: '${NAMESPACE}'", `{host: << db server >>, port: <port>, mode: <mode>, image: "<registry>/app:1", page: <b>hello</b>,
  secretRef: {name: <your secret>, namespace: << its namespace >>}}`)+
				"---\n{apiVersion: v1, kind: Secret, metadata: {name: <your secret>, namespace: << operator namespace >>}, data: {key: <key>}}"))
		Expect(objects).To(And(HaveLen(2),
			HaveKeyWithValue("Secret/your-secret", And(withField("metadata.namespace", "default"), withField("data.key", "a2V5"))),
			HaveKeyWithValue("App/my-app-0", And(withField("metadata.namespace", "default"), withField("spec", map[string]any{
				"host": "db-server.invalid", "port": int64(1), "mode": "fast", "image": "registry/app:1", "page": "<b>hello</b>",
				"secretRef": map[string]any{"name": "your-secret", "namespace": "default"},
			})))))
		Expect(notes).To(ContainSubstring("placeholders of the App in sample0.yaml: metadata.name, metadata.namespace, spec.host,"))
	})
})
