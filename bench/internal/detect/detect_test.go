package detect_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var _ = Describe("one trial's findings", func() {
	var r *recording
	BeforeEach(func() { r = newRecording() })
	update := func(resource string, status int, count, unchanged int64) result.Requests {
		return result.Requests{Verb: "update", Group: "apps", Resource: resource, Status: status, Count: count, Unchanged: unchanged}
	}

	It("name the kind of write that changes nothing, and not one that seldom does", func() {
		r.counted(update("deployments", http.StatusOK, 100, 70), update("statefulsets", http.StatusOK, 200, 25), update("daemonsets", http.StatusOK, 3, 3))
		Expect(r.findings(result.FindingUnchangedWrites)).To(Equal([]result.SideFinding{{
			Kind: result.FindingUnchangedWrites, About: "update deployments.apps", Advisory: true, Phase: "work", Count: 70, Of: 100, Share: 0.7,
		}}))
	})

	It("name a storm of conflicts, but not one that the workload injected", func() {
		injected := update("statefulsets", http.StatusConflict, 50, 0)
		injected.Injected = true
		r.counted(update("deployments", http.StatusOK, 30, 0), update("deployments", http.StatusConflict, 30, 0), injected)
		Expect(r.findings(result.FindingConflicts)).To(ConsistOf(And(HaveField("About", "update deployments.apps"), HaveField("Count", 30.0), HaveField("Of", 60.0))))
	})

	DescribeTable("count failing reconciles", func(failed, conflicts int64, want ...any) {
		r.metrics = fmt.Sprintf("controller_runtime_reconcile_total{controller=\"w\"} 83\ncontroller_runtime_reconcile_errors_total{controller=\"w\"} %d", failed)
		r.counted(update("deployments", http.StatusConflict, conflicts, 0))
		Expect(r.findings(result.FindingReconcileErrors)).To(ConsistOf(want...))
	},
		Entry("as advice", int64(38), int64(3), And(HaveField("Advisory", true), HaveField("Count", 35.0), HaveField("Of", 83.0))),
		Entry("as a fault alone, if most fail", int64(80), int64(0), HaveField("Advisory", false)),
		Entry("not if conflicts account for them", int64(38), int64(35)),
	)

	It("give polling for the subject's own objects", func() {
		r.drive("work", "create", "widget", 2)
		r.foreign("v1", "Pod", 100)
		r.record.Phases[1].Steady = &result.Steady{Seconds: 2, Reconciles: 4, Requests: 12}
		Expect(r.findings(result.FindingPolling)).To(ConsistOf(And(HaveField("Objects", 2), HaveField("Requests", 6.0))))
	})

	DescribeTable("call steady work a loop by its rate for each object", func(objects int, steady result.Steady, loops int) {
		r.drive("work", "create", "widget", objects)
		r.record.Phases[1].Steady = &steady
		Expect(r.findings(result.FindingHotLoop)).To(HaveLen(loops))
	},
		Entry("for one", 1, result.Steady{Seconds: 1, Reconciles: 10}, 1),
		Entry("for many", 10, result.Steady{Seconds: 1, Reconciles: 10}, 0),
		Entry("with no metrics", 1, result.Steady{Seconds: 1, Requests: 10}, 1),
		Entry("unless it retries", 1, result.Steady{Seconds: 1, Reconciles: 10, Errors: 10}, 0),
	)

	Describe("for a cache", func() {
		const startUp, late = 100 * time.Millisecond, 1500 * time.Millisecond
		watch := func(at time.Duration, q history.Request) { q.Verb = "watch"; r.request(at, q) }

		It("give its scope, and the foreign objects with their size", func() {
			r.foreign("v1", "Pod", 10)
			watch(startUp, history.Request{Resource: "pods", Namespace: "default"})
			Expect(r.findings(result.FindingUnfilteredCache)).To(ConsistOf(And(
				HaveField("About", "pods"), HaveField("Namespaces", []string{"default"}), HaveField("Phase", ""),
				HaveField("Objects", 10), HaveField("Bytes", BeNumerically("~", 41000, 500)))))
		})

		It("say when it started late", func() {
			watch(late, history.Request{Resource: "secrets"})
			Expect(r.findings(result.FindingUnfilteredCache)).To(ConsistOf(And(HaveField("About", "secrets"), HaveField("Phase", "work"), HaveField("Objects", 0))))
		})

		DescribeTable("are none", func(arrange func()) {
			arrange()
			Expect(r.findings(result.FindingUnfilteredCache)).To(BeEmpty())
		},
			Entry("with a selector", func() {
				r.foreign("v1", "Pod", 10)
				watch(late, history.Request{Resource: "pods", LabelSelector: "app=mine"})
			}),
			Entry("for metadata alone", func() { r.foreign("v1", "Pod", 10); watch(late, history.Request{Resource: "pods", MetadataOnly: true}) }),
			Entry("in another namespace", func() {
				r.foreign("v1", "Pod", 10)
				watch(startUp, history.Request{Resource: "pods", Namespace: "own"})
			}),
			Entry("for the one Secret that its objects need", func() { r.foreign("v1", "Secret", 1); watch(startUp, history.Request{Resource: "secrets"}) }),
			Entry("for objects that it works on", func() {
				r.foreign("v1", "Pod", 10)
				watch(startUp, history.Request{Resource: "pods"})
				r.request(late, history.Request{Verb: "patch", Resource: "pods", Name: "foreign-3", Changed: true})
			}),
			Entry("after a restart", func() {
				r.events = append(r.events, history.Event{At: late, Start: &history.Start{Process: 2}})
				watch(late, history.Request{Resource: "secrets"})
			}),
		)

		DescribeTable("need a twentieth of the heap, if a cluster has few of its kind", func(count, want int) {
			r.foreign("apps/v1", "Deployment", count)
			watch(startUp, history.Request{Group: "apps", Resource: "deployments"})
			Expect(r.findings(result.FindingUnfilteredCache)).To(HaveLen(want))
		}, Entry(nil, 20, 0), Entry(nil, 100, 1))
	})

	Describe("for a rate limit", func() {
		// send makes a burst of requests, and then 30 with gaps.
		send := func(burst int, gap func() time.Duration) {
			at := 2 * time.Second
			for i := range burst + 30 {
				if at += 3 * time.Millisecond; i >= burst {
					at += gap() - 3*time.Millisecond
				}
				r.request(at, history.Request{Verb: "get", Resource: "services", Name: fmt.Sprint("s", i)})
			}
		}
		every := func(gap time.Duration) func() time.Duration { return func() time.Duration { return gap } }

		It("give the rate and the time lost, beside another client's requests", func() {
			send(10, every(200*time.Millisecond))
			for i := range 50 {
				r.request(2*time.Second+time.Duration(i*i)*time.Millisecond, history.Request{Verb: "get", Group: "apps", Resource: "deployments"})
			}
			Expect(r.findings(result.FindingThrottled)).To(ConsistOf(And(
				HaveField("Requests", 5.0), HaveField("Count", 30.0), HaveField("Seconds", BeNumerically("~", 6, 0.01)), HaveField("Phase", "work"))))
		})

		DescribeTable("are none", func(arrange func()) {
			arrange()
			Expect(r.findings(result.FindingThrottled)).To(BeEmpty())
		},
			Entry("for a reconcile that sleeps", func() { send(10, every(207*time.Millisecond)) }),
			Entry("with no burst", func() { send(0, every(200*time.Millisecond)) }),
			Entry("for reconciles that take about as long as each other", func() {
				stray := 30 * time.Millisecond
				send(10, func() time.Duration { stray = -stray; return 200*time.Millisecond + stray/2 })
			}),
			Entry("long after a burst", func() {
				for range 6 {
					r.request(time.Millisecond, history.Request{Verb: "get", Resource: "services"})
				}
				send(0, every(200*time.Millisecond))
			}),
			Entry("for two objects that are each polled once a second, in turn", func() {
				for i := range 40 {
					at := 2*time.Second + time.Duration(min(i, 10))*3*time.Millisecond + time.Duration(max(0, i-10))*500*time.Millisecond
					r.request(at, history.Request{Verb: "get", Resource: "services", Name: fmt.Sprint("s", i%2)})
				}
			}),
			Entry("for requests that follow the workload's rate", func() {
				send(10, every(200*time.Millisecond))
				for i := range 31 {
					r.events = append(r.events, history.Event{At: 2*time.Second + time.Duration(i)*200*time.Millisecond, Operation: &history.Operation{}})
				}
			}),
		)

		It("are none for random arrivals", func() {
			for seed := range uint64(50) {
				random := rand.New(rand.NewPCG(seed, 0))
				r = newRecording()
				send(10, func() time.Duration { return time.Duration(random.ExpFloat64() * float64(200*time.Millisecond)) })
				Expect(r.findings(result.FindingThrottled)).To(BeEmpty(), "seed %d", seed)
			}
		})
	})

	DescribeTable("name what is left of deleted objects", func(deleted int, want ...any) {
		r.drive("work", "create", "widget", 8)
		r.drive("drain", "delete", "widget", deleted)
		for i := range 8 {
			r.metrics += fmt.Sprintf("age_sum{key=\"default/widget-%d\"} 1\nage_count{key=\"default/widget-%d\"} 1\nby_code{code=\"%d\"} 1\n", i, i, i)
		}
		r.record.Phases[0].API.OpenWatches, r.record.Phases[2].API.OpenWatches = 1, 11
		r.request(0, history.Request{Verb: "watch", Resource: "widgets"})
		for _, namespace := range []string{"a", "b", "b"} {
			r.request(2*time.Second, history.Request{Verb: "watch", Resource: "secrets", Namespace: namespace})
		}
		Expect(r.findings(result.FindingLeak)).To(ConsistOf(want...))
	},
		Entry(nil, 8, And(HaveField("About", "api/watches"), HaveField("Count", 8.0)), And(HaveField("About", "age"), HaveField("Count", 8.0))),
		Entry("and nothing while they exist", 0),
	)

	It("list the controllers and the granted resources that no trial used", func() {
		other := newRecording()
		page := "controller_runtime_reconcile_total{controller=\"a\"} %d\ncontroller_runtime_reconcile_total{controller=\"b\"} 3\ncontroller_runtime_reconcile_total{controller=\"c\"} 0"
		r.metrics, other.metrics = fmt.Sprintf(page, 0), fmt.Sprintf(page, 1)
		r.request(0, history.Request{Verb: "watch", Group: "apps", Resource: "deployments"})
		other.request(0, history.Request{Verb: "create", Resource: "pods", Subresource: "exec"})
		trials := []detect.Trial{r.trial(), other.trial()}
		Expect(detect.IdleControllers(trials)).To(Equal([]string{"c"}))
		Expect(detect.UnusedGrants([]string{"deployments.apps", "events", "pods", "secrets"}, trials)).To(Equal([]string{"secrets"}))
	})
})
