package envtest_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest/internal/tap"
	"github.com/reconbench/reconbench/internal/fault"
)

func (t tapped) watchFrom(version string) watch.Interface {
	GinkgoHelper()
	watcher, err := t.typed.CoreV1().ConfigMaps(t.name).Watch(t.ctx, metav1.ListOptions{ResourceVersion: version})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(watcher.Stop)
	return watcher
}

func nextConfigMap(watcher watch.Interface) *corev1.ConfigMap {
	GinkgoHelper()
	var event watch.Event
	Eventually(watcher.ResultChan()).WithPolling(time.Millisecond).Should(Receive(&event))
	return event.Object.(*corev1.ConfigMap)
}

var _ = Describe("A tap with faults", func() {
	It("fails a seeded share of requests, whatever other traffic there is", func(ctx context.Context) {
		statuses := func(seed uint64, otherTraffic bool) (got []int) {
			t := newTapped(ctx, seed, "")
			t.SetFaults(fault.API{Conflicts: 0.3, Throttles: 0.1, Errors: 0.2})
			for range 200 {
				if otherTraffic {
					t.send("GET", t.configMaps(), "")
				}
				status, _, _ := t.send("PUT", t.configMaps()+"/absent", `{"metadata": {"name": "absent"}}`, "Content-Type", "application/json")
				got = append(got, status)
			}
			for _, r := range t.Take().Requests {
				Expect(r.Injected).To(Equal(r.Status > 404))
			}
			return got
		}
		first := statuses(1, false)
		for status, expected := range map[int]int{404: 80, 409: 60, 429: 20, 500: 40} {
			Expect(len(slices.DeleteFunc(slices.Clone(first), func(s int) bool { return s != status }))).To(BeNumerically("~", expected, 18), "status %d", status)
		}
		Expect(statuses(1, true)).To(Equal(first))
		Expect(statuses(2, false)).NotTo(Equal(first))
	})

	It("gives conflicts only to writes that can conflict, and nothing to discovery", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		t.SetFaults(fault.API{Conflicts: 1})
		cm := t.create(configMap("a"))
		t.patch(cm, `{"data": {"k": "v"}}`)
		Expect(t.refresh(cm)).To(Succeed())
		Expect(t.Update(ctx, cm)).To(MatchError(apierrors.IsConflict, "a conflict"))
		Expect(t.Patch(ctx, cm, client.MergeFromWithOptions(cm, client.MergeFromWithOptimisticLock{}))).To(MatchError(apierrors.IsConflict, "a conflict"))

		t.SetFaults(fault.API{Throttles: 1})
		status, header, _ := t.send("GET", t.configMaps(), "")
		Expect(status).To(Equal(429))
		Expect(header.Get("Retry-After")).To(Equal("1"))
		Expect(t.typed.Discovery().ServerResourcesForGroupVersion("apps/v1")).NotTo(BeNil())

		t.SetFaults(fault.API{})
		Expect(t.Update(ctx, cm)).To(Succeed())
	})

	It("adds latency, and counts a client that did not wait", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		t.SetFaults(fault.API{Latency: 200 * time.Millisecond})
		began := time.Now()
		t.send("GET", t.configMaps(), "")
		Expect(time.Since(began)).To(BeNumerically(">=", 200*time.Millisecond))

		t.SetFaults(fault.API{Latency: time.Hour})
		Eventually(func() []tap.Row {
			brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
			defer cancel()
			_, err := t.typed.CoreV1().Pods(t.name).List(brief, metav1.ListOptions{})
			Expect(err).To(HaveOccurred())
			return t.Take().Requests
		}).Should(ContainElement(HaveField("Status", 499)))
	})

	It("streams a watch, counting it when it opens and its bytes as they flow", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		watcher := t.watchFrom("0")
		Expect(t.Take()).To(Equal(tap.Usage{OpenWatches: 1, Requests: []tap.Row{{Outcome: configMapOutcome("watch", 200), Totals: tap.Totals{Count: 1}}}}))
		t.outside.create(configMap("a"))
		Expect(nextConfigMap(watcher).Name).To(Equal("a"))
		Expect(t.Take().Requests).To(ConsistOf(And(HaveField("Count", BeZero()), HaveField("BytesReceived", BeNumerically(">", 0)))))
		watcher.Stop()
		Eventually(t.Take).Should(BeZero())
	})

	It("delays events in order, also when the delay ends among them", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		watcher := t.watchFrom("0")
		t.SetFaults(fault.API{WatchDelay: 300 * time.Millisecond})
		began := time.Now()
		t.outside.create(configMap("first"))
		Expect(nextConfigMap(watcher).Name).To(Equal("first"))
		Expect(time.Since(began)).To(BeNumerically(">=", 300*time.Millisecond))
		for i := range 20 {
			if i == 10 {
				t.SetFaults(fault.API{})
			}
			t.outside.create(configMap(fmt.Sprint("cm-", i)))
		}
		for i := range 20 {
			Expect(nextConfigMap(watcher).Name).To(Equal(fmt.Sprint("cm-", i)))
		}
	})

	It("drops watches so that a client can resume with nothing lost", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		watcher := t.watchFrom("0")
		t.outside.create(configMap("seen"))
		last := nextConfigMap(watcher)
		t.SetFaults(fault.API{WatchDelay: time.Hour})
		t.outside.create(configMap("held"))
		t.DropWatches()
		Expect(t.Take().OpenWatches).To(BeZero())
		_, open := <-watcher.ResultChan()
		Expect(open).To(BeFalse())
		t.SetFaults(fault.API{})
		Expect(nextConfigMap(t.watchFrom(last.ResourceVersion)).Name).To(Equal("held"))
	})

	It("holds the events of one resource, and delivers them late", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		watcher := t.watchFrom("0")
		t.HoldWatches("secrets")
		t.outside.create(configMap("free"))
		Expect(nextConfigMap(watcher).Name).To(Equal("free"))
		t.HoldWatches("configmaps")
		t.outside.create(configMap("held"))
		Consistently(watcher.ResultChan(), 100*time.Millisecond).ShouldNot(Receive())
		t.ReleaseWatches()
		Expect(nextConfigMap(watcher).Name).To(Equal("held"))
	})

	DescribeTable("expires a held watch, so that an informer lists again and never sees a state between", func(ctx context.Context, contentType string) {
		t, seen := newTapped(ctx, 1, contentType), make(chan string, 10)
		t.outside.create(configMap("first"))
		configMaps := t.typed.CoreV1().ConfigMaps(t.name)
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ObjectType: &corev1.ConfigMap{},
			Handler:    cache.ResourceEventHandlerFuncs{AddFunc: func(added any) { seen <- added.(*corev1.ConfigMap).Name }},
			ListerWatcher: &cache.ListWatch{
				ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
					return configMaps.List(ctx, o)
				},
				WatchFuncWithContext: configMaps.Watch,
			},
		})
		go informer.RunWithContext(ctx)
		Eventually(seen).Should(Receive(Equal("first")))
		t.outside.create(configMap("second")) // A watch that has brought an event is resumed.
		Eventually(seen).Should(Receive(Equal("second")))

		t.HoldWatches("")
		between := configMap("between")
		t.outside.create(between)
		Expect(t.outside.Delete(ctx, between)).To(Succeed())
		t.outside.create(configMap("last"))
		t.ExpireWatches(ctx)
		Expect(t.Take().Requests).To(ContainElement(And(HaveField("Verb", "watch"), HaveField("Status", 410), HaveField("Injected", true))))
		Eventually(seen).Should(Receive(Equal("last")))
		Expect(seen).NotTo(Receive())
	},
		Entry("in JSON", runtime.ContentTypeJSON),
		Entry("in protobuf", runtime.ContentTypeProtobuf),
	)

	DescribeTable("answers one write with an error", func(ctx context.Context, kind fault.Kind, is func(error) bool, stored bool) {
		t, l := newTapped(ctx, 1, runtime.ContentTypeProtobuf), &listener{next: kind}
		t.Listen(l)
		Expect(t.Create(ctx, configMap("a"))).To(Satisfy(is))
		Expect(l.last()).To(And(HaveField("Injected", true), HaveField("Name", "a"), HaveField("Created()", stored)))
		Expect(apierrors.IsAlreadyExists(t.Create(ctx, configMap("a")))).To(Equal(stored))
	},
		Entry("in place of storing it", fault.RefuseWrite, apierrors.IsInternalError, false),
		Entry("after storing it", fault.FailWrite, apierrors.IsInternalError, true),
		Entry("or with a time-out", fault.TimeOutWrite, apierrors.IsTimeout, true),
	)
})
