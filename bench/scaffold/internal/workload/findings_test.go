package workload_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// generated is the workload that a recorded trial led to.
type generated struct {
	*workloads.Plan
	text, notes string
}

func (o operator) survey(samples ...string) (*workload.Draft, *workload.Survey) {
	GinkgoHelper()
	schema := "properties: {" + o.fields + "size: {type: integer}, image: {type: string}, aardvark: {type: integer}, secretName: {type: string}}"
	if len(samples) == 0 {
		samples = []string{sample("App", "app", "{size: 3, image: 'app:1', aardvark: 1}")}
	}
	draft := draftOf(inputOf(crd("App", "Namespaced", version("v1", schema)), samples...))
	data, err := draft.Trial("")
	Expect(err).NotTo(HaveOccurred())
	plan := planOf(save(data), nil)
	var caveats []result.Caveat
	if o.execs {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatNoApplication})
	}
	for _, phase := range plan.Phases {
		if o.neverQuiet || o.slow || o.execs {
			caveats = append(caveats, result.Caveat{Kind: result.CaveatUnsettled, Phase: phase.Name})
		}
	}
	events, log := o.record(plan)
	seen, err := workload.ReadSurvey(history.Read(bytes.NewReader(events)), caveats, log)
	Expect(err).NotTo(HaveOccurred())
	return draft, seen
}

func (o operator) choose(samples ...string) (workload.Output, error) {
	GinkgoHelper()
	draft, seen := o.survey(samples...)
	return draft.FromTrial(seen)
}

func (o operator) try(samples ...string) generated {
	GinkgoHelper()
	out, err := o.choose(samples...)
	Expect(err).NotTo(HaveOccurred())
	return generated{planOf(save(out.Data), nil), string(out.Data), strings.Join(out.Notes, "\n")}
}

func (s generated) phases() (names []string) {
	for _, phase := range s.Phases {
		names = append(names, phase.Name)
	}
	return names
}

func refusing(reason string, refused func(*unstructured.Unstructured) bool) operator {
	return operator{refuses: func(object *unstructured.Unstructured) string {
		return map[bool]string{true: reason}[refused(object)]
	}}
}

var _ = Describe("The workload after a trial", func() {
	It("has every phase for a plain operator, changes what reaches a child, and expects the child back", func() {
		s := operator{}.try()
		Expect(s.notes).To(BeEmpty())
		Expect(s.phases()).To(HaveExactElements("idle", "populate", "foreign", "restart", "updates", "churn", "rest", "drift", "drain"))
		Expect(s.text).To(And(ContainSubstring("Updates change spec.image or spec.size."), ContainSubstring("deployment: {apiVersion: apps/v1, kind: Deployment}")))
		Expect(opsOf(s.Plan, "drift")).To(HaveExactElements(HavePrefix("edit-deployment"), HavePrefix("delete deployment")))
		Expect(s.Unchecked).To(BeFalse())
	})

	Describe("with switches and enums", func() {
		const fields = "expose: {type: boolean}, verbose: {type: boolean}, mode: {type: string, enum: [private, public], default: private}, "
		sorts := func(s generated) []string {
			return lists.Map(regexp.MustCompile(`# From (.*)\. Updates change`).FindAllStringSubmatch(s.text, -1), func(match []string) string { return match[1] })
		}
		const exposed = "sample0.yaml, with spec.expose: true. For this sort the operator makes Deployment, Service"

		It("has a set for each sort of object, with names, children and updates of its own", func() {
			s := operator{fields: fields, exposes: true, watches: []string{"/services"}}.try()
			Expect(sorts(s)).To(HaveExactElements("sample0.yaml", exposed, `sample0.yaml, with spec.mode: "public". For this sort the operator makes Deployment, Ingress`))
			Expect(opsOf(s.Plan, "populate")).To(And(HaveLen(18), ContainElements("create app-0", "create app-b0", "create app-c0")))
			Expect(opsOf(s.Plan, "updates")).To(ContainElement(HavePrefix("set-image app-b")))
			Expect(opsOf(s.Plan, "delete-services")).To(HaveExactElements(HavePrefix("delete service app-b")))
			Expect(s.notes).To(BeEmpty())
		})

		It("has one set if they all get the same kinds", func() {
			Expect(sorts(operator{fields: fields}.try())).To(HaveExactElements("sample0.yaml"))
		})

		It("leaves out a sort for which the operator logs errors, other than conflicts", func() {
			Expect(sorts(operator{fields: fields, exposes: true, publicError: "no host"}.try())).To(HaveExactElements("sample0.yaml", exposed))
			Expect(sorts(operator{fields: fields, exposes: true, publicError: "the object has been modified"}.try())).To(HaveLen(3))
		})

		It("prefers an example to a made-up case of its sort, and has at most three sorts", func() {
			s := operator{fields: fields, exposes: true}.try(sample("App", "app", "{size: 1}"), sample("App", "app", "{size: 1, expose: true}"), sample("App", "all", "{size: 1, expose: true, mode: public}"))
			Expect(sorts(s)).To(HaveExactElements("sample0.yaml", HavePrefix("sample2.yaml. "), HavePrefix("sample1.yaml. ")))
		})

		It("tries the example with another word, among many that differ only in numbers", func() {
			var samples []string
			for i, mode := range []string{"private", "private", "private", "private", "public"} {
				samples = append(samples, sample("App", "app", fmt.Sprintf("{size: %d, mode: %s}", i+1, mode)))
			}
			Expect(sorts(operator{fields: "mode: {type: string}, ", exposes: true}.try(samples...))).To(HaveExactElements("sample0.yaml", HavePrefix("sample4.yaml. ")))
		})

		DescribeTable("is tried again without variants", func(o operator, again bool) {
			draft, seen := o.survey()
			Expect(draft.DropVariants(seen)).To(Equal(again))
			data, err := draft.Trial("")
			Expect(err).NotTo(HaveOccurred())
			Expect(strings.Contains(string(data), "mode: public")).To(Equal(o.fields != "" && !again))
			Expect(draft.DropVariants(seen)).To(BeFalse())
		},
			Entry("if the operator dies", operator{fields: fields, diesIn: "update"}, true),
			Entry("if it does not come to rest", operator{fields: fields, neverQuiet: true}, true),
			Entry("but not if it waits for its application", operator{fields: fields, execs: true}, false),
			Entry("nor if there were none", operator{diesIn: "update"}, false),
		)
	})

	It("has a checkpoint between the deletions of two kinds of child", func() {
		s := operator{hints: true, watches: []string{"/configmaps"}}.try()
		Expect(opsOf(s.Plan, "drift")).To(And(ContainElement(HavePrefix("delete deployment")), Not(ContainElement(HavePrefix("delete configmap")))))
		Expect(opsOf(s.Plan, "delete-configmaps")).To(HaveExactElements(HavePrefix("delete configmap")))
	})

	It("steps over sizes that a webhook refuses", func() {
		s := refusing("it must be odd", func(o *unstructured.Unstructured) bool { return o.GetKind() == "App" && sizeOf(o)%2 == 0 }).try()
		Expect(s.text).To(ContainSubstring("${[3,5][vars.sizeUpdates % 2]}"))
	})

	It("leaves alone a field that a webhook holds fixed, and quotes it", func() {
		s := refusing("invalid "+strings.Repeat("é", 5000)+": size is immutable\nphases: []", func(o *unstructured.Unstructured) bool { return o.GetKind() == "App" && sizeOf(o) != 3 }).try()
		Expect(s.text).To(ContainSubstring("Updates change spec.image."))
		Expect(s.notes).To(MatchRegexp(`leave spec.size alone: invalid é{100,120} \.\.\. é+: size is immutable`))
	})

	It("does not scale an operator that will not scale down, though another child follows", func() {
		s := operator{neverShrinks: true, hints: true}.try()
		Expect(s.text).To(ContainSubstring("Updates change spec.image."))
		Expect(s.notes).To(ContainSubstring("followed one change, and not the next"))
	})

	It("takes the next sample if the first is refused, and the schemas alone if all are", func() {
		picky := refusing("not this one", func(o *unstructured.Unstructured) bool { return strings.HasPrefix(o.GetName(), "first") })
		first := sample("App", "first", "{size: 1}")
		Expect(opsOf(picky.try(first, sample("App", "second", "{size: 1}")).Plan, "populate")).To(HaveEach(HavePrefix("create second-")))
		Expect(picky.try(first).notes).To(MatchRegexp("schemas alone.*not this one"))
	})

	It("leaves out a needed object that the subject brings itself", func() {
		s := refusing(`secrets "login" already exists`, func(o *unstructured.Unstructured) bool { return o.GetName() == "login" }).
			try(sample("App", "app", "{size: 1, secretName: login}") + plain("Secret", "login") + plain("ConfigMap", "settings"))
		Expect(opsOf(s.Plan, "populate")).To(And(ContainElement("create settings"), Not(ContainElement("create login"))))
		Expect(opsOf(s.Plan, "drain")).To(ContainElement("delete settings"))
		Expect(s.notes).To(BeEmpty())
	})

	It("has foreign objects of the watched kinds that are accepted, and deletes each", func() {
		o := refusing("no", func(o *unstructured.Unstructured) bool { return o.GetKind() == "Service" })
		o.watches = []string{"/pods", "/services", "/nodes"}
		s := o.try()
		foreign := opsOf(s.Plan, "foreign")
		Expect(foreign).To(And(ContainElement("create foreign-pod-99"), HaveEach(MatchRegexp(`foreign-(pod|deployment)-`))))
		for _, op := range foreign {
			Expect(opsOf(s.Plan, "drain")).To(ContainElement("delete " + strings.Fields(op)[1]))
		}
	})

	It("expects nothing of a child that is not restored", func() {
		s := operator{neverRestores: true}.try()
		Expect(s.text).To(And(ContainSubstring("kind: Deployment, required: false}"), ContainSubstring("child: deployment, count: 1, effect: false}")))
		Expect(s.Unchecked).To(BeTrue())
	})

	It("expects no child to stay with a kind that runs to completion", func() {
		s := operator{fields: "activeDeadlineSeconds: {type: integer}, "}.try()
		Expect(s.text).To(ContainSubstring("kind: Deployment, required: false}"))
		Expect(s.notes).To(ContainSubstring("runs to completion"))
	})

	It("gives each copy its own child's name, but keeps the name of what they share", func() {
		o := operator{fields: "deploymentName: {type: string}, "}
		Expect(o.try(sample("App", "app", "{size: 1, deploymentName: app}")).text).To(ContainSubstring("deploymentName: app-${index}\n"))
		Expect(o.try(sample("App", "app", "{size: 1, secretName: app}") + plain("Secret", "app")).text).To(ContainSubstring("secretName: app\n"))
	})

	It("finds children by a label", func() {
		Expect(operator{labelsOnly: true}.try().text).To(ContainSubstring(`labels: {name: "shop.test/app"}, required: false}`))
	})

	DescribeTable("waits for observedGeneration only where the operator keeps it up", func(status func(int64) map[string]any, rule string) {
		text := operator{status: status}.try().text
		if rule == "" {
			Expect(text).NotTo(ContainSubstring("\n    rules:"), "neither a rule, nor the empty ones that turn learning off")
		} else {
			Expect(text).To(ContainSubstring("\n    rules:\n      " + rule))
		}
	},
		Entry("in its status", func(g int64) map[string]any { return map[string]any{"observedGeneration": g} }, "the status"),
		Entry("in a condition", func(g int64) map[string]any {
			return map[string]any{"conditions": []any{map[string]any{"type": "Ready"}, map[string]any{"observedGeneration": g}}}
		}, "a condition"),
		Entry("only once", func(int64) map[string]any { return map[string]any{"observedGeneration": int64(1)} }, ""),
		Entry("nowhere", nil, ""),
	)

	It("deletes nothing if a finalizer never ends", func() {
		s := operator{neverFinalizes: true}.try()
		Expect(s.phases()).NotTo(ContainElement("drain"))
		Expect(opsOf(s.Plan, "churn")).To(HaveEach(HavePrefix("set-")))
		Expect(s.notes).To(ContainSubstring("No App is deleted"))
	})

	It("has fewer objects where each has many Pods, and waits little for an operator that never rests", func() {
		Expect(operator{}.try().Params).To(HaveKeyWithValue("objects", "20"))
		Expect(operator{pods: 24}.try().Params).To(HaveKeyWithValue("objects", "4"))
		Expect(operator{pace: 800 * time.Millisecond}.try().Params).To(HaveKeyWithValue("objects", "6"))
		Expect(operator{slow: true}.try().QuietTimeout).To(Equal(10 * time.Second))
		Expect(operator{execs: true}.try().QuietTimeout).To(Equal(time.Second))
		s := operator{neverQuiet: true}.try()
		Expect(s.QuietTimeout).To(Equal(time.Second))
		Expect(s.notes).To(ContainSubstring("did not come to rest"))
	})

	DescribeTable("has no restart", func(o operator, why string) {
		s := o.try()
		Expect(s.phases()).NotTo(ContainElement("restart"))
		Expect(s.notes).To(ContainSubstring(why))
	},
		Entry("if the operator dies of it", operator{diesIn: "restart"}, "did not come back"),
	)

	It("is not made from half a trial", func() {
		Expect(operator{diesIn: "update"}.choose()).Error().To(MatchError(workload.ErrCutShort))
	})
})
