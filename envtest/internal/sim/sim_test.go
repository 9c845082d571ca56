package sim

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"pgregory.net/rapid"
)

func TestSim(t *testing.T) {
	RegisterFailHandler(Fail)
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	RunSpecs(t, "sim")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

var _ = Describe("A rolling update", func() {
	It("ends, and keeps within its surge and its availability on the way", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			s := strategy{replicas: rapid.Int32Range(1, 12).Draw(t, "replicas"), surge: rapid.Int32Range(0, 4).Draw(t, "surge")}
			s.unavailable = rapid.Int32Range(max(0, 1-s.surge), s.replicas).Draw(t, "unavailable")
			first := rapid.Int32Range(0, s.replicas).Draw(t, "first")
			current, old := size{}, []size{{first, first, first}, {s.replicas - first, s.replicas - first, s.replicas - first}}
			for steps := 0; current.available < s.replicas || old[0].wanted+old[1].wanted > 0; steps++ {
				g.Expect(steps).To(BeNumerically("<", 200))
				wanted, oldWanted := s.step(current, old)
				idle := wanted == current.wanted && slices.Equal(oldWanted, []int32{old[0].wanted, old[1].wanted})
				current.wanted, current.present = wanted, wanted
				for i, n := range oldWanted {
					old[i] = size{n, n, n}
				}
				g.Expect(wanted + oldWanted[0] + oldWanted[1]).To(BeNumerically("<=", s.replicas+s.surge))
				g.Expect(current.available + oldWanted[0] + oldWanted[1]).To(BeNumerically(">=", s.replicas-s.unavailable))
				if idle || rapid.Bool().Draw(t, "a Pod turns ready") {
					current.available = min(current.available+1, wanted)
				}
			}
		})
	})
})

var _ = Describe("The ready delay", func() {
	pod := func(function string, trial int) *corev1.Pod {
		uid := fmt.Sprintf("%08x-0000-4000-8000-%012x", trial, trial)
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", trial), Namespace: fmt.Sprint("side-", trial), UID: types.UID(uid), Labels: map[string]string{
				"functionName": function, "functionUid": uid, "version": fmt.Sprint(trial), hashLabel: fmt.Sprint("x", trial), revisionLabel: fmt.Sprint("y", trial),
			}},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "v1"}}},
		}
	}

	It("is the same in every trial, within its bounds, and varies with the seed and the workload", func() {
		delays := map[time.Duration]bool{}
		for seed := range uint64(10) {
			for i := range 10 {
				delay := Options{Seed: seed}.readyDelay(pod(fmt.Sprint("fn-", i), 1))
				Expect(Options{Seed: seed}.readyDelay(pod(fmt.Sprint("fn-", i), 2))).To(Equal(delay))
				Expect(delay).To(And(BeNumerically(">=", minReadyDelay), BeNumerically("<", maxReadyDelay)))
				delays[delay] = true
			}
		}
		Expect(delays).To(HaveLen(100))
	})
})

var _ = Describe("A mirror", func() {
	It("tells of what a new list shows to be gone or replaced", func() {
		named := func(name string, uid types.UID) *corev1.Pod {
			return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: uid}}
		}
		m := mirror[*corev1.Pod]{store: &store{objects: newIndex(func(*corev1.Pod) []string { return []string{"all"} }), applied: sync.NewCond(&sync.Mutex{})}}
		Expect(m.Replace([]any{named("gone", "1"), named("replaced", "2")}, "5")).To(Succeed())
		var events []string
		m.handle(func(old, now *corev1.Pod) {
			events = append(events, fmt.Sprintf("%s %t", latest(old, now).UID, now != nil))
		})
		Expect(m.Replace([]any{named("replaced", "3")}, "9")).To(Succeed())
		Expect(events).To(Equal([]string{"2 false", "3 true", "1 false"}))
		Expect(m.find("all")).To(ConsistOf(named("replaced", "3")))
	})
})

var _ = Describe("A loop", func() {
	It("stops counting a key that always fails as work", func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		t := &tasks{life: ctx, listed: make(chan struct{})}
		defer t.Wait()
		defer cancel()
		l := newLoop(t, func(context.Context, cache.ObjectName) (time.Duration, error) { return 0, errors.New("refused") })
		l.add(cache.ObjectName{Name: "a"})
		Expect(t.pending.Load()).To(BeEquivalentTo(1))
		close(t.listed)
		Eventually(t.pending.Load, "1m").Should(BeZero())
	})
})
