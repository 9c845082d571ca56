package envtest_test

import (
	"context"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
)

// listener keeps what a tap last told it.
type listener struct {
	mu      sync.Mutex
	written []string
	request history.Request
	// next is the fault for the next write.
	next fault.Kind
}

func (l *listener) Writing(resource schema.GroupVersionResource) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written = append(l.written, resource.GroupResource().String())
}

func (l *listener) Sabotage(r history.Request) (kind fault.Kind) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if (l.next == fault.RefuseWrite) == (r.Status == 0) {
		kind, l.next = l.next, ""
	}
	return kind
}

func (l *listener) Answered(r history.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.request = r
}

func (l *listener) last() history.Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.request
}

var _ = Describe("A tap's listener", func() {
	told := func(verb, name string, status int, changed bool) OmegaMatcher {
		return And(HaveField("Verb", verb), HaveField("Name", name), HaveField("Status", status), HaveField("Changed", changed))
	}

	DescribeTable("hears whether each write changed anything, before the client does", func(ctx context.Context, contentType string) {
		t, l := newTapped(ctx, 1, contentType), &listener{}
		t.Listen(l)
		held := t.create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "held-", Finalizers: []string{"example.test/hold"}}})
		name := held.GetName()
		Expect(l.last()).To(And(told("create", name, 201, true), HaveField("Namespace", t.name), HaveField("ResourceVersion", held.GetResourceVersion())))
		Expect(t.Create(ctx, configMap(name))).NotTo(Succeed())
		Expect(l.last()).To(told("create", name, 409, false))
		Expect(t.Create(ctx, configMap("dry"), client.DryRunAll)).To(Succeed())
		Expect(l.last()).To(told("create", "dry", 201, false))
		Expect(t.Update(ctx, held)).To(Succeed())
		Expect(l.last()).To(told("update", name, 200, false))
		for _, changed := range []bool{true, false} {
			t.patch(held, `{"data": {"k": "v"}}`)
			Expect(l.last()).To(told("patch", name, 200, changed))
		}
		Expect(t.Delete(ctx, held, client.DryRunAll)).To(Succeed())
		Expect(l.last()).To(told("delete", name, 200, false))
		t.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}, StringData: map[string]string{"k": "opensesame"}})
		Expect(l.last().Secrets).To(ConsistOf("opensesame"))
		for _, changed := range []bool{true, false} {
			Expect(t.Delete(ctx, held)).To(Succeed())
			Expect(l.last()).To(told("delete", name, 200, changed))
		}
		t.patch(held, `{"metadata": {"finalizers": null}}`)
		Expect(l.last()).To(told("patch", name, 200, true))
		Expect(t.Delete(ctx, t.create(configMap("plain")))).To(Succeed())
		Expect(l.last()).To(told("delete", "plain", 200, true))
		t.create(configMap("last"))
		for _, changed := range []bool{true, false} {
			Expect(t.DeleteAllOf(ctx, &corev1.ConfigMap{})).To(Succeed())
			Expect(l.last()).To(told("deletecollection", "", 200, changed))
		}
		review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: t.name}}
		Expect(t.typed.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx, review, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		Expect(l.last()).To(told("create", "", 201, false))
	},
		Entry("in JSON", runtime.ContentTypeJSON),
		Entry("in protobuf", runtime.ContentTypeProtobuf),
	)

	It("hears the group, the selectors and an injected failure, and is told only of writes that go on", func(ctx context.Context) {
		t, l := newTapped(ctx, 1, ""), &listener{}
		t.Listen(l)
		Expect(t.typed.AppsV1().Deployments(t.name).List(ctx, metav1.ListOptions{LabelSelector: "a=b", FieldSelector: "metadata.name!=c"})).Error().NotTo(HaveOccurred())
		Expect(l.last()).To(And(HaveField("Group", "apps"), HaveField("Version", "v1"), HaveField("Resource", "deployments"),
			HaveField("LabelSelector", "a=b"), HaveField("FieldSelector", "metadata.name!=c"), HaveField("Took", BeNumerically(">", 0)), HaveField("MetadataOnly", false)))
		Expect(t.List(ctx, &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}})).To(Succeed())
		Expect(l.last()).To(And(HaveField("Resource", "secrets"), HaveField("MetadataOnly", true)))
		t.create(configMap("a"))
		t.SetFaults(fault.API{Errors: 1})
		Expect(t.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}})).NotTo(Succeed())
		Expect(l.last()).To(And(told("create", "s", 500, false), HaveField("Injected", true)))
		Expect(l.written).To(Equal([]string{"configmaps"}))
	})

	It("counts the requests of two groups apart", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		t.send("GET", "/api/v1/namespaces/"+t.name+"/events", "")
		t.send("GET", "/apis/events.k8s.io/v1/namespaces/"+t.name+"/events", "")
		Expect(t.Take().Requests).To(HaveExactElements(HaveField("Group", ""), HaveField("Group", "events.k8s.io")))
	})
})
