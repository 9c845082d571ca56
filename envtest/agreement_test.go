package envtest_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/fault"
)

// endState describes a namespace in lines that hold no generated name.
func (s space) endState() []string {
	GinkgoHelper()
	var (
		deployments appsv1.DeploymentList
		sets        appsv1.ReplicaSetList
		configMaps  corev1.ConfigMapList
		lines       []string
	)
	for _, list := range []client.ObjectList{&deployments, &sets, &configMaps} {
		Expect(s.List(s.ctx, list)).To(Succeed())
	}
	add := func(obj metav1.Object, format string, args ...any) {
		var owners []string
		for _, ref := range obj.GetOwnerReferences() {
			owners = append(owners, ref.Kind)
		}
		lines = append(lines, fmt.Sprintf(format, args...)+fmt.Sprintf(" owners=%v finalizers=%v deleting=%t", owners, obj.GetFinalizers(), obj.GetDeletionTimestamp() != nil))
	}
	const revision = "deployment.kubernetes.io/revision"
	for _, d := range deployments.Items {
		var conditions []string
		for _, c := range d.Status.Conditions {
			conditions = append(conditions, fmt.Sprint(c.Type, "=", c.Status, "/", c.Reason))
		}
		slices.Sort(conditions)
		st := d.Status
		add(&d, "Deployment %s revision=%s generation=%d/%d replicas=%d updated=%d ready=%d available=%d unavailable=%d %v", d.Name, d.Annotations[revision],
			st.ObservedGeneration, d.Generation, st.Replicas, st.UpdatedReplicas, st.ReadyReplicas, st.AvailableReplicas, st.UnavailableReplicas, conditions)
	}
	for _, rs := range sets.Items {
		st := rs.Status
		add(&rs, "ReplicaSet %s revision=%s replicas=%d/%d labelled=%d ready=%d available=%d observed=%t", rs.Spec.Template.Spec.Containers[0].Image,
			rs.Annotations[revision], st.Replicas, *rs.Spec.Replicas, st.FullyLabeledReplicas, st.ReadyReplicas, st.AvailableReplicas, st.ObservedGeneration == rs.Generation)
	}
	for _, pod := range s.pods() {
		add(&pod, "Pod %s %s app=%s", pod.Spec.Containers[0].Image, pod.Status.Phase, pod.Labels["app"])
	}
	for _, cm := range configMaps.Items {
		add(&cm, "ConfigMap %s", cm.Name)
	}
	slices.Sort(lines)
	return lines
}

// outline counts the lines of an end state by their first two words, as in "2 Pod v1".
func outline(state []string) string {
	var parts []string
	counts := map[string]int{}
	for _, line := range state {
		head := strings.Join(strings.Fields(line)[:2], " ")
		if counts[head]++; counts[head] == 1 {
			parts = append(parts, head)
		}
	}
	for i, head := range parts {
		if counts[head] > 1 {
			parts[i] = fmt.Sprint(counts[head], " ", head)
		}
	}
	return strings.Join(parts, ", ")
}

func (s space) rolledOut(replicas int32, edits ...func(*appsv1.DeploymentSpec)) *appsv1.Deployment {
	GinkgoHelper()
	d := deployment("web", replicas)
	for _, edit := range edits {
		edit(&d.Spec)
	}
	s.create(d)
	s.awaitRollout(d)
	return d
}

func (s space) rollThrough(d *appsv1.Deployment, images ...string) {
	GinkgoHelper()
	for _, image := range images {
		s.setImage(d, image)
		s.awaitRollout(d)
	}
}

func (s space) scale(d *appsv1.Deployment, replicas int32) {
	GinkgoHelper()
	scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
	Expect(s.SubResource("scale").Update(s.ctx, d, client.WithSubResourceBody(scale))).To(Succeed())
}

func (s space) awaitGone(obj client.Object) {
	GinkgoHelper()
	Eventually(s.refresh).WithArguments(obj).Should(MatchError(ContainSubstring("not found")))
}

func revisionHistory(limit int32) func(*appsv1.DeploymentSpec) {
	return func(spec *appsv1.DeploymentSpec) { spec.RevisionHistoryLimit = &limit }
}

var _ = Describe("The simulator and kube-controller-manager", Ordered, ContinueOnFailure, func() {
	const background, foreground, orphan = metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan
	var reference client.Client

	BeforeAll(func() {
		var cluster *envtest.Cluster
		cluster, reference = managedCluster()
		for _, c := range []*envtest.Cluster{cluster, shared} {
			c.SetPodRule(fault.Pods{Selector: labels.SelectorFromSet(labels.Set{"broken": "yes"}), Never: true})
		}
	})

	DescribeTable("reach the same end state", func(ctx context.Context, expected string, scenario func(space)) {
		simulated, actual := newSpace(ctx, admin), newSpace(ctx, reference)
		scenario(actual)
		scenario(simulated)
		Eventually(func(g Gomega) {
			g.Expect(shared.Busy()).To(BeFalse())
			state := simulated.endState()
			g.Expect(state).To(Equal(actual.endState()))
			g.Expect(outline(state)).To(Equal(expected))
		}).Should(Succeed())
	},
		Entry("of a create", "Deployment web, 3 Pod v1, ReplicaSet v1", func(s space) { s.rolledOut(3) }),
		Entry("of rollouts", "Deployment web, 3 Pod v3, ReplicaSet v1, ReplicaSet v2, ReplicaSet v3", func(s space) {
			s.rollThrough(s.rolledOut(3), "v2", "v3")
		}),
		Entry("of a rollback", "Deployment web, Pod v1, ReplicaSet v1, ReplicaSet v2", func(s space) { s.rollThrough(s.rolledOut(1), "v2", "v1") }),
		Entry("with no history", "Deployment web, Pod v2, ReplicaSet v2", func(s space) { s.rollThrough(s.rolledOut(1, revisionHistory(0)), "v2") }),
		Entry("with a short history", "Deployment web, Pod v3, ReplicaSet v2, ReplicaSet v3", func(s space) {
			s.rollThrough(s.rolledOut(1, revisionHistory(1)), "v2", "v3")
		}),
		Entry("of a Recreate rollout", "Deployment web, 2 Pod v2, ReplicaSet v1, ReplicaSet v2", func(s space) {
			s.rollThrough(s.rolledOut(2, func(spec *appsv1.DeploymentSpec) { spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType }), "v2")
		}),
		Entry("of a rollout whose Pods never turn ready", "Deployment web, 3 Pod v1, 2 Pod v2, ReplicaSet v1, ReplicaSet v2", func(s space) {
			s.patch(s.rolledOut(4), `{"spec": {"template": {"metadata": {"labels": {"broken": "yes"}}, "spec": {"containers": [{"name": "main", "image": "v2"}]}}}}`)
		}),
		Entry("of scaling up and down", "Deployment web, 2 Pod v1, ReplicaSet v1", func(s space) {
			d := s.rolledOut(1)
			for _, replicas := range []int32{4, 0, 2} {
				s.scale(d, replicas)
				s.awaitRollout(d)
			}
		}),
		Entry("of a pause", "Deployment web, 2 Pod v1, ReplicaSet v1", func(s space) {
			d := s.rolledOut(1)
			s.patch(d, `{"spec": {"paused": true}}`)
			s.setImage(d, "v2")
			s.scale(d, 2)
		}),
		Entry("of a deleted Pod", "Deployment web, 2 Pod v1, ReplicaSet v1", func(s space) {
			s.rolledOut(2)
			s.remove(&s.pods()[0], background)
		}),
		Entry("of a Pod relabelled out of its set", "Deployment web, 3 Pod v1, ReplicaSet v1", func(s space) {
			s.rolledOut(2)
			s.patch(&s.pods()[0], `{"metadata": {"labels": {"app": "taken"}}}`)
		}),
		Entry("of a background delete", "", func(s space) { s.remove(s.rolledOut(2), background) }),
		Entry("of a foreground delete", "", func(s space) { s.remove(s.rolledOut(2), foreground) }),
		Entry("of an orphaning delete", "2 Pod v1, ReplicaSet v1", func(s space) { s.remove(s.rolledOut(2), orphan) }),
		Entry("of orphans adopted", "Deployment web, 2 Pod v1, ReplicaSet v1", func(s space) {
			d := s.rolledOut(2)
			s.remove(d, orphan)
			s.awaitGone(d)
			s.rolledOut(2)
		}),
		Entry("of a delete and an immediate re-create", "Deployment web, Pod v1, ReplicaSet v1", func(s space) {
			s.remove(s.rolledOut(2), background)
			s.rolledOut(1)
		}),
		Entry("of a cascade from a custom resource", "ConfigMap bystander", func(s space) {
			widget, d := s.create(custom("Widget", "top")), deployment("web", 1)
			s.create(configMap("bystander"))
			s.create(configMap("leaf"), s.create(d, widget))
			s.awaitRollout(d)
			s.remove(widget, background)
		}),
		Entry("of a cascade through less usual kinds", "", func(s space) {
			meta := metav1.ObjectMeta{Name: s.name}
			class := s.create(&schedulingv1.PriorityClass{ObjectMeta: meta})
			definition := s.create(crd("Relic", "relics"), class)
			quota := s.create(&corev1.ResourceQuota{ObjectMeta: meta}, definition)
			leaf := s.create(configMap("leaf"), s.create(&corev1.LimitRange{ObjectMeta: meta}, quota))
			s.remove(class, background)
			s.awaitGone(leaf)
		}),
		Entry("of a foreground delete that a finalizer holds up", "ConfigMap held, ConfigMap middle, ConfigMap top", func(s space) {
			top, held := s.create(configMap("top")), configMap("held")
			held.Finalizers = []string{"example.test/hold"}
			middle := s.create(configMap("middle"), top)
			s.create(held, middle)
			free := s.create(configMap("free"), middle)
			s.remove(top, foreground)
			s.awaitGone(free)
		}),
		Entry("of a foreground delete in a cycle", "", func(s space) {
			first := s.create(configMap("first"))
			first.SetOwnerReferences([]metav1.OwnerReference{s.reference(s.create(configMap("second"), first))})
			Expect(s.Update(s.ctx, first)).To(Succeed())
			s.remove(first, foreground)
		}),
		Entry("of losing one owner of two", "ConfigMap child, ConfigMap kept", func(s space) {
			lost := s.create(custom("Widget", "lost"))
			child := s.create(configMap("child"), lost, s.create(configMap("kept")))
			s.remove(lost, background)
			Eventually(func() ([]metav1.OwnerReference, error) {
				err := s.refresh(child)
				return child.GetOwnerReferences(), err
			}).Should(HaveLen(1))
		}),
		Entry("of an owner in another namespace", "", func(s space) {
			s.create(deployment("web", 1), newSpace(s.ctx, s.root).create(custom("Widget", "far")))
		}),
		Entry("of an owner replaced by a namesake", "ConfigMap owner", func(s space) {
			old := s.create(configMap("owner"))
			s.remove(old, background)
			s.create(configMap("owner"))
			s.create(configMap("child"), old)
		}),
	)
})
