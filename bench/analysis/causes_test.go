package analysis_test

import (
	"bytes"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var _ = Describe("a cause", func() {
	const reconcile = module + "/widgets.(*Reconciler).Reconcile"

	// holding reads one object at a line, and makes another call at the next.
	holding := func(line int64, second string, held int64) operator {
		calling := func(callee string, line, bytes int64) profiles.Stack {
			return profiles.Stack{Values: []int64{bytes, bytes}, Frames: []*profiles.Frame{
				{Function: module + "/api.(*Widget).DeepCopyObject", File: "api/zz_generated.deepcopy.go", Line: 9},
				{Function: "example.com/client." + callee, File: "client.go", Line: 7},
				{Function: reconcile + ".func1", File: "widgets/reconciler.go", Line: line},
				{Function: "main.main", File: "main.go", Line: 3},
			}}
		}
		return operator{loaded: float64(held), edit: func(_ *result.Trial, captures map[string][]byte) {
			captures["populate.heap"] = encode([]string{profiles.AllocSpace, profiles.InuseSpace}, calling("Get", line, 4e6), calling(second, line+1, held))
		}}
	}

	It("names the subject's own line beside the library's function, though other lines have moved", func() {
		s := summarize(record(GinkgoT().TempDir(), 1, 6, holding(30, "List", 0), holding(41, "List", 1e6)))
		Expect(value(s, "heap/live", "populate", 1).Cause.Contributors).To(Equal([]result.Contributor{
			{By: "function", Name: module + "/api.(*Widget).DeepCopyObject", Change: 1e6},
			{By: "caller", Name: reconcile, Change: 1e6, Line: "reconciler.go:42"},
			{By: "package", Name: module + "/api", Change: 1e6},
		}))
		Expect(s.Opening).To(ContainElement(ContainSubstring(
			": api.(*Widget).DeepCopyObject, from widgets.(*Reconciler).Reconcile at reconciler.go:42")))
	})

	It("names both lines if a function makes the same call twice", func() {
		s := summarize(record(GinkgoT().TempDir(), 1, 6, holding(30, "Get", 0), holding(41, "Get", 1e6)))
		Expect(leading(value(s, "heap/live", "populate", 1).Cause, "caller").Line).To(Equal("reconciler.go:41 or reconciler.go:42"))
	})

	// heapAt gives a phase a heap of its own.
	heapAt := func(o operator, phase string, stacks ...profiles.Stack) operator {
		o.edit = func(_ *result.Trial, captures map[string][]byte) {
			captures[phase+".heap"] = encode([]string{profiles.AllocSpace, profiles.InuseSpace}, stacks...)
		}
		return o
	}

	It("credits a caller with nothing that only moved to another", func() {
		const codec, metrics = "example.com/codec.setUp", "example.com/metrics.register"
		s := against(
			heapAt(operator{loaded: 1e6}, "populate", calls(3e6, "main.markReady", codec), calls(6e5, "main.start", metrics), calls(4e5, metrics)),
			heapAt(operator{}, "populate", calls(3e6, "main.setFinalizer", codec), calls(2e5, "main.other", metrics)), 6)
		Expect(value(s, "heap/live", "populate", 1).Cause.Contributors).To(HaveExactElements(
			result.Contributor{By: "function", Name: metrics, Change: -8e5},
			And(HaveField("Name", "main.start"), HaveField("Change", BeNumerically("~", -4.8e5, 1))),
			result.Contributor{By: "package", Name: "example.com/metrics", Change: -8e5},
		))
	})

	It("is taken where the difference arose, and agrees with the flame graph there", func() {
		s := against(operator{}, heapAt(operator{retained: 1e6}, "drain", calls(9e6, "main.later")), 6)
		v := value(s, "heap/live", "drain", 1)
		Expect(v.Phases).To(Equal([]string{"idle"}))
		Expect(leading(v.Cause, "function")).To(Equal(result.Contributor{By: "function", Name: plantedFunc, Change: 1e6}))
		Expect(v.Cause.Command).To(HaveSuffix("idle.heap"))
		Expect(flame(s, "heap/live", "idle").Own).To(ContainElement(result.Frame{Function: plantedFunc, Values: []float64{0, 1e6}}))
	})

	// finalizing has a history of five objects with these finalizers.
	finalizing := func(gets int, finalizers ...any) operator {
		return operator{getsPerReconcile: gets, edit: func(t *result.Trial, captures map[string][]byte) {
			header := history.Header{Sets: []history.Set{{Name: "widget", APIVersion: "example.com/v1", Kind: "Widget", Namespaced: true, Learned: true}}}
			events := []history.Event{{Header: &header}}
			for n := range 5 {
				metadata := map[string]any{"name": fmt.Sprint("w", n), "namespace": "default", "uid": fmt.Sprint("uid", n)}
				if len(finalizers) > 0 {
					metadata["finalizers"] = finalizers
				}
				header.Objects = append(header.Objects, history.Planned{Set: "widget", Namespace: "default", Name: fmt.Sprint("w", n)})
				events = append(events, history.Event{Operation: &history.Operation{Object: n, Verb: "create"}},
					history.ChangeOf(history.Object{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata}.Unstructured(), false))
			}
			for _, p := range t.Phases {
				events = append(events, history.Event{Phase: p.Name}, history.Event{Checkpoint: &history.Checkpoint{}})
			}
			var file bytes.Buffer
			writer := history.NewWriter(&file, history.NewSecrets([]byte("key")))
			for _, e := range events {
				Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
			}
			Expect(writer.Close()).To(Succeed())
			captures[result.HistoryFile] = file.Bytes()
		}}
	}

	DescribeTable("may be doing less only if the side leaves something out", func(reference, side operator, less bool) {
		f := record(GinkgoT().TempDir(), 1, 6, reference, side)
		f.Run.Workload.Learned = true
		s := summarize(f)
		Expect(s.Behaviour).To(HaveLen(1))
		Expect(value(s, "api/requests", "all", 1)).To(And(HaveField("Verdict", result.Better), HaveField("BehaviourChanged", less)))
	},
		Entry("a finalizer that is gone", finalizing(1, "example.com/cleanup"), finalizing(0), true),
		Entry("a new one", finalizing(1), finalizing(0, "example.com/cleanup"), false),
	)

	It("leaves out a metric that one side lacks", func() {
		queued := operator{edit: func(_ *result.Trial, captures map[string][]byte) {
			captures["churn.last"] = fmt.Append(captures["churn.last"], "workqueue_queue_duration_seconds_sum{name=\"widget\"} 18\n")
		}}
		slow := operator{delay: 0.5}
		cause := value(summarize(record(GinkgoT().TempDir(), 1, 6, queued, slow)), "converge/p50", "churn", 1).Cause
		Expect(cause.Contributors).To(And(ContainElement(HaveField("By", "controller")), Not(ContainElement(HaveField("By", "queue")))))
	})
})
