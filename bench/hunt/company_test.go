package hunt

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

func together(attempts ...*attempt) company {
	return companyOf(attempts, lists.Map(attempts, func(a *attempt) scenario { return a.scenario(time.Second, time.Minute) }))
}

var _ = Describe("A shared plan", func() {
	It("gives a copy of an object its own copies of what it names, and leaves keys alone", func() {
		s, _ := lists.Find(storiesOf(bench.Options{Plan: planOf("mixed")}), func(s *story) bool { return s.object.Create.Name == "fn-0" })
		create := s.steps[1].ops[0]
		Expect(lists.Map(s.steps[0].ops, func(op workloads.Op) string { return op.Name })).To(ConsistOf(anyTag+"env-0", anyTag+"settings", anyTag+"credentials"))
		Expect(create.Body).To(And(ContainSubstring(`"name":"`+anyTag+`env-0"`), ContainSubstring(`"name":"`+anyTag+`fn-0"`), Not(MatchRegexp(anyTag+`[^"]*":`))))
		Expect(retag(create.Body, "")).To(Equal(s.object.Create.Body))
	})

	It("is not for the only object of its set, which the subject may know by its name", func() {
		plan := greeter()
		single := must(plan.With(workloads.Script{{Name: "create", Timeout: time.Second, Entries: plan.Script()[1].Entries[:1]}}))
		Expect(storiesOf(bench.Options{Plan: single})[0].shares()).To(BeFalse())
	})

	It("has every member's operations inside the faults of its own plan, and each fault that touches all once", func() {
		plan := greeter()
		attempts, _ := singles(learnedStories(plan), result.FaultKinds(), 1)
		shared := lists.Filter(append(attempts, pairs(attempts, 1)...), func(a *attempt) bool { return a.room > 1 })
		// course is what a member meets, phase by phase.
		course := func(script workloads.Script, tag string) (phases [][]string) {
			for _, phase := range script {
				var met []string
				for _, e := range phase.Entries {
					switch {
					case e.Op != nil && e.Op.Name == tag+"greeting-0":
						met = append(met, e.Op.Verb)
					case e.Fault == nil || e.Fault.Kind == fault.DisturbAPI || e.Fault.Kind == fault.CrashSubject && !e.Fault.When.OnRequest():
					case !e.Fault.When.OnRequest():
						met = append(met, e.Fault.String())
					case e.Fault.When.About == tag:
						when := e.Fault.When
						when.About = ""
						met = append(met, when.String())
					}
				}
				if met != nil {
					phases = append(phases, met)
				}
			}
			return phases
		}
		for _, class := range lists.GroupBy(shared, func(a *attempt) string { return a.class }) {
			c := together(lists.First(class, mostPlans)...)
			script := c.script()
			Expect(plan.With(script)).Error().NotTo(HaveOccurred())
			for _, m := range c.members {
				Expect(course(script, m.tag)).To(Equal(course(m.script(), "")), class[0].class)
			}
		}
	})

	It("cuts each member off at its write, and then crashes once", func() {
		attempts, _ := singles(learnedStories(greeter()), []result.FaultKind{result.FaultCrash}, 1)
		kinds := lists.Map(must(greeter().With(together(attempts...).script())).Faults(), func(f workloads.Fault) fault.Kind { return f.Kind })
		Expect(kinds).To(Equal(append(slices.Repeat([]fault.Kind{fault.CutWrite}, 5), fault.CrashSubject)))
	})
})

var _ = Describe("A shared trial", func() {
	var s *story
	// create makes a Greeting's children. The account's name does not say whose it is.
	create := func(r *recording, tag string) {
		r.change("", "Greeting", tag+"greeting-0", map[string]any{})
		r.change("create", "Deployment", tag+"greeting-0", map[string]any{"serves": tag + "greeting-0"})
		r.change("create", "Account", "a"+tag[2:4], map[string]any{"for": tag + "greeting-0"})
	}
	cleanRunsWith := func(more func(r *recording, run int)) (companies []company, runs []*observation) {
		for run := range cleanRuns {
			var c company
			c.add(cleanScenario(s, 0, time.Second), 2*run, 0)
			c.add(cleanScenario(s, 0, time.Second), 2*run+1, 0)
			r := newRecording(c.members[0].tag, c.members[1].tag)
			r.phase(nil, func() {
				create(r, c.members[0].tag)
				create(r, c.members[1].tag)
				more(r, run)
			})
			companies, runs = append(companies, c), append(runs, r.observation())
		}
		return companies, runs
	}
	renewLock := func(r *recording, _ int) {
		lock := history.Object{"metadata": map[string]any{"annotations": map[string]any{leaderRecord: `{"leaderTransitions":0}`}}}
		r.apply(history.Event{Change: &history.Change{Ref: history.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "default", Name: "lock"}, Object: lock}})
		r.apply(history.Event{Request: &history.Request{Verb: "update", Resource: "configmaps", Namespace: "default", Name: "lock", Status: 200, Changed: true}})
	}
	BeforeEach(func() {
		s = storiesOf(bench.Options{Plan: greeter()})[0]
		s.steps = s.steps[:1]
		companies, runs := cleanRunsWith(func(r *recording, run int) {
			r.apply(history.Event{Request: &history.Request{Verb: "create", Resource: "configmaps", Namespace: "default", Name: "lock", Status: 201, Changed: true}})
			renewLock(r, run)
		})
		var own []*observation
		for run, o := range runs {
			own = append(own, companies[run].split(o, anyTag)[1])
		}
		Expect(s.conclude(own)).To(BeTrue())
	})
	// faulted has two members with a crash each.
	faulted := func(do func(r *recording, first, second string)) (company, []*observation) {
		a := newAttempt(s, point{kind: result.FaultCrash, write: s.clean[0].writes[0]})
		c := together(a, a)
		r := newRecording(c.members[0].tag, c.members[1].tag)
		r.apply(history.Event{Request: &history.Request{Verb: "create", Resource: "configmaps", Namespace: "default", Name: "lock", Status: 201, Changed: true}})
		renewLock(r, 0)
		r.phase(nil, func() { do(r, c.members[0].tag, c.members[1].tag) })
		return c, c.split(r.observation(), "")
	}

	It("teaches a story only its own writes and children, and nothing of a leader's record", func() {
		Expect(s.clean[0].writes[:2]).To(HaveExactElements(
			fault.Trigger{Verb: "create", Resource: "deployments", Name: anyTag + "greeting-0", Stored: true}, fault.Trigger{Verb: "create", Resource: "accounts", Stored: true}))
		Expect(s.clean[0].writes).NotTo(ContainElement(HaveField("Verb", "update")))
		Expect(s.expectations(0, 0, -1)).To(And(Not(ContainElement(HaveField("Field", ContainSubstring("leader")))), ContainElements(
			history.Expectation{Kind: "Account", Check: history.AtMost, Count: 1},
			history.Expectation{Kind: "Deployment", Name: "default/" + anyTag + "greeting-0", Check: history.HasField, Field: "spec.serves", Value: anyTag + "greeting-0"})))
	})

	It("blames only the member that is wrong, by its plain name", func() {
		c, parts := faulted(func(r *recording, first, second string) {
			create(r, first)
			create(r, second)
			r.change("", "Deployment", second+"greeting-0", nil)
		})
		Expect(c.members[0].sightings(parts[0])).To(BeEmpty())
		Expect(c.members[1].sightings(parts[1])).To(HaveExactElements(HaveField("Differences", ConsistOf(
			result.Difference{Object: "Deployment default/greeting-0", Expected: "it exists", Actual: "there is none"}))))
	})

	DescribeTable("runs a plan that looks right again among fewer", func(spoil func(*observation), again bool) {
		a := newAttempt(s, point{kind: result.FaultCrash, write: s.clean[0].writes[0]})
		c := together(a, a)
		r := newRecording(c.members[0].tag, c.members[1].tag)
		r.phase(nil, func() {
			create(r, c.members[0].tag)
			create(r, c.members[1].tag)
		})
		whole := r.observation()
		spoil(whole)
		own := c.split(whole, "")[0]
		own.phases[0].unmet = nil // This recording has no lock.
		h := &hunter{record: &result.Hunt{}, lab: &lab{}}
		h.judgeShared(a, c, 0, whole, own)
		if again {
			Expect(h.queue).To(ConsistOf(a))
			Expect(a.outcome).To(BeEmpty())
		} else {
			Expect(h.queue).To(BeEmpty())
			Expect(a.outcome).To(Equal(result.Survived))
		}
	},
		Entry("not if another broke a rule", func(o *observation) { o.trial.Phases[0].Outstanding = []string{trial.RulesUnmet} }, false),
		Entry("if the subject was still at work then", func(o *observation) {
			o.trial.Phases[0].Outstanding = []string{"active workers: 1", trial.RulesUnmet}
		}, true),
		Entry("if it loops, even with an error", func(o *observation) { o.trial.Phases[0].Steady = &result.Steady{Reconciles: 50, Errors: 1} }, true),
		Entry("not if it only retries", func(o *observation) { o.trial.Phases[0].Steady = &result.Steady{Reconciles: 5, Errors: 5} }, false),
	)

	It("does not take a story for busy because another broke a rule", func() {
		companies, runs := cleanRunsWith(renewLock)
		runs[0].trial.Phases[0].Outstanding = []string{trial.RulesUnmet}
		Expect(s.learnStep(companies[0].split(runs[0], anyTag)[:1], 0).busy).To(BeFalse())
	})

	It("knows a member that the subject came to only after a lag had ended", func() {
		_, parts := faulted(func(r *recording, first, second string) {
			create(r, first)
			r.apply(history.Event{Fault: fault.Fault{Kind: fault.ReleaseWatches}.String()})
			create(r, second)
		})
		Expect(lists.Map(parts, func(o *observation) bool { return o.missed })).To(HaveExactElements(false, true))
	})

	DescribeTable("does not count a member's crash as injected", func(suffix string, writeLater bool) {
		_, parts := faulted(func(r *recording, first, second string) {
			cut := func(tag string) string {
				return fault.Fault{Kind: fault.CutWrite, When: fault.Trigger{Resource: "deployments", About: tag}}.String()
			}
			r.apply(history.Event{Fault: cut(first)})
			r.apply(history.Event{Fault: cut(second) + suffix})
			if writeLater {
				create(r, second)
			}
			r.apply(history.Event{Exit: &history.Exit{Stopped: true}})
			create(r, first)
		})
		Expect(lists.Map(parts, func(o *observation) bool { return o.notInjected })).To(HaveExactElements(false, true))
	},
		Entry("if its write never came", fault.NeverCame, false),
		Entry("if a later write got through before the crash", "", true),
	)

	DescribeTable("shows a write that members would fight over", func(more func(*recording, int), want string) {
		companies, runs := cleanRunsWith(more)
		Expect(companies[0].commonWrite(runs)).To(Equal(want))
	},
		Entry("but not the renewal of a lock", renewLock, ""),
		Entry("to an object that is nobody's", func(r *recording, _ int) { r.change("update", "Index", "all", map[string]any{}) }, "update indexs all"),
		Entry("to a child with a fixed name", func(r *recording, run int) {
			r.change("create", "Secret", "login", map[string]any{"for": tagOf(2 * run)})
		}, "create secrets login"),
	)
})
