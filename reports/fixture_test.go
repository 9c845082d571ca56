package reports_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/perf/benchmath"

	"github.com/reconbench/reconbench/bench/result"
)

// example is an invented result with the shape of a real one. Its numbers mean nothing.
type example struct {
	folder  *result.Folder
	summary *result.Summary
	random  *rand.Rand
}

func ladder() []string {
	return []string{"baseline,queue=classic", "env-merged", "fn-merged", "one-cache", "finalizer", "self-heal", "rfc0004", "rfc0004-design"}
}

func emptyExample(trials int, phases, sides []string) example {
	e := example{
		folder: &result.Folder{Run: result.Run{
			Command: append([]string{"reconbench", "run"}, sides...), Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
			Workload: result.Workload{Name: "mixed", Params: map[string]string{"functions": "30", "environments": "2"}, Phases: phases},
			Seed:     1, PlanHash: "0123abcd", Trials: trials,
			Environment: result.Environment{Harness: "v1.0.0", OS: "linux", Arch: "amd64", CPUs: 2, Controllers: "simulated"},
		}},
		summary: &result.Summary{Sides: sides, Phases: phases},
		random:  rand.New(rand.NewPCG(1, 2)),
	}
	for _, name := range sides {
		e.summary.Trials = append(e.summary.Trials, trials)
		e.folder.Run.Sides = append(e.folder.Run.Sides, result.Side{
			Name: name, Versions: result.Versions{Go: "go1.26.0", ControllerRuntime: "v0.25.3"}, GOMAXPROCS: 2, GOGC: 100,
		})
	}
	return e
}

func newExample(trials int, sides ...string) example {
	e := emptyExample(trials, []string{"idle", "populate", "churn"}, sides)
	e.addLevels("populate")
	e.add("heap/live", "idle", result.Bytes, 4.5e6, 4.49e6, 0.002)
	e.add("heap/live", "churn", result.Bytes, 6.4e6, 6.1e6, 0.004)
	e.add("reconciles/total", "all", "reconciles", 300, 100, 0).Headline = true
	e.add("reconciles/poolmgr-function", "all", "reconciles", 100, 0, 0)
	e.add("reconciles/newdeploy-function", "all", "reconciles", 200, 0, 0)
	e.add("reconciles/function", "all", "reconciles", 0, 100, 0)
	e.add("api/requests", "all", "requests", 1200, 1500, 0.02).Headline = true
	e.add("cpu/seconds", "all", result.Seconds, 1.2, 1.19, 0.2).Headline = true
	e.add("converge/p50", "all", result.Seconds, 2.4, 0.31, 0.2)
	e.add("converge/p99", "all", result.Seconds, 11, 2.1, 0.2).Headline = true
	e.add("converge/create-function/p50", "all", result.Seconds, 4, 0.4, 0.2)
	e.add("converge/create-function/p99", "all", result.Seconds, 12, 2.2, 0.2)
	e.lose(len(sides)-1, e.add("rss/peak", "churn", result.Bytes, 5e7, 5e7, 0.01))
	for round := range trials {
		for side := range sides {
			e.addTrial(side, round+1)
		}
	}
	e.correct()
	return e
}

// ofFission makes it a result of Fission's executor.
func (e example) ofFission() example {
	for _, side := range e.summary.Sides {
		e.summary.Topologies = append(e.summary.Topologies, result.Topology{
			Side: side, Source: result.Observed, Informers: []result.Informer{{Kind: "functions"}, {Kind: "environments"}},
		})
	}
	return e
}

func newImport() example {
	e := emptyExample(1, []string{"profile"}, []string{"before", "after"})
	e.folder.Run = result.Run{Imported: true, Sides: []result.Side{{Name: "before"}, {Name: "after"}}}
	e.addLevels("profile")
	e.summary.Warnings = []string{"The sides differ in controller-runtime."}
	return e
}

func (e example) addLevels(phase string) {
	e.add("goroutines/total", phase, "goroutines", 258, 231, 0).Headline = true
	for i, class := range []string{"worker", "controller", "queue", "listener", "informer", "watch", "runtime"} {
		e.add("goroutines/"+class, phase, "goroutines", []float64{9, 18, 51, 22, 66, 24, 68}[i], []float64{15, 12, 36, 20, 58, 20, 70}[i], 0)
	}
	e.add("rfc/workers", phase, "goroutines", 9, 15, 0)
	e.add("rfc/workqueue", phase, "goroutines", 7, 7, 0)
	e.add("heap/live", phase, result.Bytes, 6.2e6, 5.9e6, 0.004).Headline = true
	if e.summary.Trials[0] == 0 {
		return
	}
	part := result.Part{Name: "k8s.io/client-go/tools/cache", Values: make([]*float64, len(e.summary.Sides))}
	part.Values[0] = new(1.5e6)
	e.summary.Breakdowns = []result.Breakdown{{Metric: "heap/live", Phase: phase, Unit: result.Bytes, By: "package", Parts: []result.Part{part}}}
}

// add invents a metric that goes evenly from one value on the first side to another on the last.
func (e example) add(name, phase string, unit result.Unit, from, to, noise float64) *result.Metric {
	m := result.Metric{Name: name, Phase: phase, Unit: unit, MinSize: 0.015, MinAmount: 1, ToleranceAmount: 2}
	for side, sideName := range e.summary.Sides {
		v := result.Value{Side: sideName}
		centre := from + (to-from)*float64(side)/float64(max(1, len(e.summary.Sides)-1))
		for range e.summary.Trials[side] {
			grain := 1.0
			if unit == result.Seconds {
				grain = 1024
			}
			v.Samples = append(v.Samples, math.Round(grain*centre*(1+noise*(2*e.random.Float64()-1)))/grain)
		}
		if len(v.Samples) > 0 {
			v.Median = new(benchmath.AssumeNothing.Summary(sample(v.Samples), 0.95).Center)
		}
		if len(v.Samples) >= 6 {
			v.Interval = &result.Interval{Low: slices.Min(v.Samples), High: slices.Max(v.Samples), Confidence: 0.97}
		}
		if side > 0 {
			step := v
			judge(m.Values[side-1], &step)
			v.Step = &result.Step{Verdict: step.Verdict}
			judge(m.Values[0], &v)
		}
		m.Values = append(m.Values, v)
	}
	e.summary.Metrics = append(e.summary.Metrics, m)
	return &e.summary.Metrics[len(e.summary.Metrics)-1]
}

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

func judge(reference result.Value, v *result.Value) {
	v.Verdict, v.Reason = result.Unsure, "too few trials"
	if reference.Median == nil || v.Median == nil {
		return
	}
	c := &result.Change{Estimate: *v.Median - *reference.Median, P: benchmath.AssumeNothing.Compare(sample(reference.Samples), sample(v.Samples)).P}
	if *reference.Median != 0 {
		c.Relative = new(c.Estimate / *reference.Median)
	}
	if v.Change = c; v.Interval == nil {
		return
	}
	c.Interval = &result.Interval{Low: v.Interval.Low - reference.Interval.High, High: v.Interval.High - reference.Interval.Low, Confidence: 0.959}
	switch v.Reason = ""; {
	case c.Interval.High < 0:
		v.Verdict = result.Better
	case c.Interval.Low > 0:
		v.Verdict = result.Worse
	case c.Interval.Low == c.Interval.High:
		v.Verdict = result.Same
	default:
		v.Reason, v.TrialsNeeded = "the trials overlap", 20
	}
}

// correct gives the headlines their corrected p-values, and two of them a cause.
func (e example) correct() {
	for _, m := range e.summary.Metrics {
		for i := range m.Values {
			v := &m.Values[i]
			if !m.Headline || v.Change == nil {
				continue
			}
			v.Change.CorrectedP = new(min(1, 6*v.Change.P))
			if v.Verdict == result.Better && m.Phase == "populate" {
				v.Cause = &result.Cause{
					Contributors: []result.Contributor{
						{By: "package", Name: "k8s.io/client-go/tools/cache", Change: v.Change.Estimate},
						{By: "function", Name: "cache.(*Reflector).Run", Change: math.Round(v.Change.Estimate / 3)},
					},
					Command: "go tool pprof -top -diff_base trials/side1-round01/populate-profile.pb.gz trials/side2-round01/populate-profile.pb.gz",
				}
			}
		}
	}
}

// lose makes a metric one that a side did not measure.
func (e example) lose(side int, m *result.Metric) {
	m.Values[side] = result.Value{Side: e.summary.Sides[side]}
	if side > 0 {
		judge(m.Values[0], &m.Values[side])
	}
}

func (e example) addTrial(side, round int) {
	t := result.Trial{Side: e.summary.Sides[side], Round: round, Dir: fmt.Sprintf("trials/side%d-round%02d", side+1, round)}
	at := 0.0
	for i, name := range e.summary.Phases {
		length := math.Round(4*(1+float64(i)*(5-4*float64(side)/float64(len(e.summary.Sides)))+e.random.Float64())) / 4
		t.Phases = append(t.Phases, result.Phase{Name: name, Start: at, End: at + length})
		for now := 0.0; now < length+0.5; now += 0.25 {
			s := result.Sample{At: at + now}
			if down := i == 2 && now > 2 && now < 3; !down {
				s.Goroutines = new(250 - 12*float64(side) + 6*float64(i) + 4*e.random.Float64())
				s.Heap = new(5e6 + 3e6*math.Mod(at+now, 3)/3)
				s.QueueDepth = new(max(0, math.Round(10*float64(i)*(1-now/length))))
			}
			t.Timeline = append(t.Timeline, s)
		}
		for n := range 20 * i {
			latency := 0.02 * math.Pow(1.2, float64(n)) * length / float64(10+side)
			t.Operations = append(t.Operations, result.Operation{Phase: name, Kind: "create-function", Latency: latency, Outcome: result.Converged})
		}
		if i == 2 {
			t.Faults = []result.Fault{{At: at + 2, What: "kill the subject"}, {At: at + 3, What: "start the subject"}}
		}
		at += length + 0.75
	}
	e.folder.Trials = append(e.folder.Trials, t)
}

// troubled adds one of everything that can go wrong.
func (e example) troubled() example {
	s, last := e.summary, e.summary.Sides[len(e.summary.Sides)-1]
	for trial := 1; trial <= s.Trials[0]; trial++ {
		s.Violations = append(s.Violations,
			result.Violation{Side: s.Sides[0], Trial: trial, Phase: "churn", Kind: "missing", Object: "Deployment of default/fn-3", Expected: "one Deployment"},
			result.Violation{Side: last, Trial: trial, Phase: "churn", Kind: "stuck", Object: fmt.Sprintf("Function default/fn-%d", trial%2)})
	}
	s.NewViolations = []result.NewViolation{{Side: last, Phase: "churn", Kind: "stuck", Trials: s.Trials[0]}}
	s.Warnings = []string{"The sides differ in their queue implementation, so a difference may come from that and not from the change."}
	s.Leaks = []result.Leak{{Side: last, Metric: "goroutines/total", Unit: "goroutines", Growth: 60, PerOperation: 0.5, Offset: -27, Cause: &result.Cause{
		Contributors: []result.Contributor{{By: "function", Name: "main.watchForever", Change: 60}},
	}}}
	s.Findings = []result.SideFinding{{Side: last, Kind: result.FindingLeak, About: "goroutines/total", Trials: s.Trials[0], New: len(s.Sides) > 1}}
	e.folder.Trials = append(e.folder.Trials, result.Trial{
		Side: last, Round: 1, Dir: "trials/side2-round01-attempt2", Invalid: "the driver lagged",
		Phases: []result.Phase{{Name: "idle", End: 30, Outstanding: []string{"a queue"}}},
	})
	return e
}
