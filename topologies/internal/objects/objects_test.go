package objects_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

func workload(name, namespace string) objects.Workload {
	fn := &v1.Function{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace, UID: "0a1b2c3d-0000-4000-8abc-0123456789ab"}}
	fn.Spec.InvokeStrategy.ExecutionStrategy = v1.ExecutionStrategy{ExecutorType: v1.ExecutorNewdeploy, MaxScale: 2}
	fn.Spec.Environment = v1.EnvironmentReference{Name: "rt", Namespace: namespace}
	env := &v1.Environment{ObjectMeta: metav1.ObjectMeta{Name: "rt", Namespace: namespace, UID: "e", ResourceVersion: "41"}}
	return objects.Workload{Function: fn, Environment: env}
}

var _ = Describe("objects", func() {
	builder := objects.Builder{Config: config.Default(), Instance: "abcdefgh"}

	DescribeTable("names", func(length int, kept int) {
		fn := workload(strings.Repeat("f", length), "default").Function
		Expect(objects.Name(fn)).To(Equal("newdeploy-" + strings.Repeat("f", kept) + "-default-8abc-0123456789ab"))
	},
		Entry("are whole at 34 characters", 27, 27),
		Entry("are cut at 35", 28, 17),
	)

	It("gives every Function a valid Service name, and selectors that no user's label can break", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			label := rapid.StringMatching(`[a-z]([-a-z0-9]{0,61}[a-z0-9])?`)
			keys := rapid.SampledFrom([]string{"team", objects.ExecutorTypeLabel, objects.FunctionUIDLabel, objects.ManagedLabel})
			w := workload(label.Draw(t, "name"), label.Draw(t, "namespace"))
			w.Function.Labels, w.Environment.Labels = rapid.MapOf(keys, label).Draw(t, "function"), rapid.MapOf(keys, label).Draw(t, "environment")
			g := NewWithT(t)
			g.Expect(validation.IsDNS1035Label(builder.Service(w).Name)).To(BeEmpty())
			deployment := builder.Deployment(w, 1)
			g.Expect(labels.SelectorFromSet(deployment.Spec.Selector.MatchLabels).Matches(labels.Set(deployment.Spec.Template.Labels))).To(BeTrue())
			pool := builder.Pool(w.Environment, "pool")
			g.Expect(labels.SelectorFromSet(pool.Spec.Selector.MatchLabels).Matches(labels.Set(pool.Spec.Template.Labels))).To(BeTrue())
		})
	})

	DescribeTable("the function namespace", func(own, want string) {
		mapping := builder
		mapping.Config.FunctionNamespace = "workloads"
		w := workload("f", own)
		Expect([]string{mapping.Service(w).Namespace, mapping.HPA(w).Namespace, mapping.Pool(w.Environment, "p").Namespace}).To(HaveEach(want))
	},
		Entry("takes the workloads of default", "default", "workloads"),
		Entry("takes no others", "team", "team"),
	)

	DescribeTable("pool replicas", func(spec v1.EnvironmentSpec, want int) {
		Expect(builder.Pool(&v1.Environment{Spec: spec}, "p").Spec.Replicas).To(HaveValue(BeEquivalentTo(want)))
	},
		Entry("before version 3", v1.EnvironmentSpec{Version: 2, Poolsize: 5}, 3),
		Entry("from version 3", v1.EnvironmentSpec{Version: 3, Poolsize: 5}, 5),
		Entry("with infinite Functions a container", v1.EnvironmentSpec{Version: 3, Poolsize: 5, AllowedFunctionsPerContainer: "infinite"}, 1),
	)

	DescribeTable("the CPU metric", func(percent, metrics int) {
		fn := workload("f", "default").Function
		fn.Spec.InvokeStrategy.ExecutionStrategy.TargetCPUPercent = percent
		Expect(objects.HPASpec(fn).Metrics).To(HaveLen(metrics))
	}, Entry(nil, 0, 0), Entry(nil, 1, 1), Entry(nil, 99, 1), Entry(nil, 100, 0))

	It("refuses what Fission's webhook would", func() {
		fn := workload("f", "default").Function
		Expect(objects.Validate(fn)).To(Succeed())
		fn.Spec.Environment.Namespace = "other"
		Expect(objects.Validate(fn)).To(MatchError(ContainSubstring("same namespace")))
		fn.Spec.InvokeStrategy.ExecutionStrategy.ExecutorType = v1.ExecutorContainer
		fn.Spec.PodSpec = &corev1.PodSpec{Containers: []corev1.Container{{Name: "f"}}}
		Expect(objects.Validate(fn)).To(MatchError(ContainSubstring("one port")))
	})
})
