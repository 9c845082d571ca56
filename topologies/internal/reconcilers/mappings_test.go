package reconcilers

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

func mapTo(mapping handler.MapFunc, meta metav1.ObjectMeta) []string {
	var keys []string
	for _, req := range mapping(context.Background(), &corev1.ConfigMap{ObjectMeta: meta}) {
		keys = append(keys, req.String())
	}
	return keys
}

// user returns a Function whose references are all to referred, with the names env, config and secret.
func user(namespace, name string, executor v1.ExecutorType, referred string) *v1.Function {
	return &v1.Function{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: v1.FunctionSpec{
		InvokeStrategy: v1.InvokeStrategy{ExecutionStrategy: v1.ExecutionStrategy{ExecutorType: executor}},
		Environment:    v1.EnvironmentReference{Namespace: referred, Name: "env"},
		ConfigMaps:     []v1.Reference{{Namespace: referred, Name: "config"}},
		Secrets:        []v1.Reference{{Namespace: referred, Name: "secret"}},
	}}
}

var _ = Describe("mappings", func() {
	var cache client.Reader
	BeforeEach(func() {
		scheme := runtime.NewScheme()
		Expect(v1.AddToScheme(scheme)).To(Succeed())
		builder := fake.NewClientBuilder().WithScheme(scheme).WithObjects(
			user("a", "pooled", "", "a"), user("a", "deployed", v1.ExecutorNewdeploy, "a"), user("a", "boxed", v1.ExecutorContainer, "a"),
			user("a", "foreign", v1.ExecutorNewdeploy, "b"), user("b", "neighbour", v1.ExecutorNewdeploy, "b"),
			&v1.Function{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "bare"}})
		for _, in := range []objects.Input{objects.Environments(), objects.ConfigMaps(), objects.Secrets()} {
			builder = builder.WithIndex(&v1.Function{}, in.Field, in.Names)
		}
		cache = builder.Build()
	})

	DescribeTable("FunctionByLabels", func(labels map[string]string, want ...string) {
		Expect(mapTo(FunctionByLabels, metav1.ObjectMeta{Namespace: "workloads", Name: "x", Labels: labels})).To(ConsistOf(want))
	},
		Entry("takes the namespace from the label", map[string]string{"functionName": "f", "functionNamespace": "a"}, "a/f"),
		Entry("needs the namespace", map[string]string{"functionName": "f"}),
		Entry("needs the name", map[string]string{"functionNamespace": "a"}),
		Entry("ignores an empty name", map[string]string{"functionName": "", "functionNamespace": "a"}),
		Entry("ignores an object with no labels", nil),
	)

	DescribeTable("Users", func(in objects.Input, namespace, name string, want ...string) {
		Expect(mapTo(Users(cache, in), metav1.ObjectMeta{Namespace: namespace, Name: name})).To(ConsistOf(want))
	},
		Entry("of a ConfigMap", objects.ConfigMaps(), "a", "config", "a/pooled", "a/deployed", "a/boxed"),
		Entry("of a Secret", objects.Secrets(), "a", "secret", "a/pooled", "a/deployed", "a/boxed"),
		Entry("of an Environment, which container Functions ignore", objects.Environments(), "a", "env", "a/pooled", "a/deployed"),
		Entry("never cross namespaces", objects.ConfigMaps(), "b", "config", "b/neighbour"),
		Entry("of a namesake in the wrong namespace", objects.Secrets(), "c", "secret"),
		Entry("of a namesake of the wrong kind", objects.ConfigMaps(), "a", "secret"),
	)

	DescribeTable("PoolAndUsers", func(namespace, name string, want ...string) {
		Expect(mapTo(PoolAndUsers(cache), metav1.ObjectMeta{Namespace: namespace, Name: name})).To(ConsistOf(want))
	},
		Entry("with Functions", "a", "env", "a/pool/env", "a/pooled", "a/deployed"),
		Entry("with none", "a", "unused", "a/pool/unused"),
		Entry("in the wrong namespace", "c", "env", "c/pool/env"),
	)

	It("tells a pool's key from a Function's", func() {
		environment, isPool := environmentOf(request("a", "pool/env"))
		Expect(isPool).To(BeTrue())
		Expect(environment).To(Equal(request("a", "env")))
		_, isPool = environmentOf(request("a", "pool"))
		Expect(isPool).To(BeFalse())
	})
})
