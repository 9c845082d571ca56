package measure

import (
	"cmp"
	"math"
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// spent measures what the harness saw from outside a process.
func (r *reader) spent(p result.Phase, ambiguous map[string]bool) {
	if p.Down {
		r.declare(CPU)
	}
	for _, span := range p.Spans {
		r.add(CPU, span.CPUSeconds)
	}
	if p.API != nil {
		r.countRequests(p.API.Requests, ambiguous)
	}
}

// observed measures what it saw of the subject as a whole.
func (r *reader) observed(p result.Phase) {
	r.add(Duration, p.End-p.Start)
	if p.PeakRSS > 0 && !p.Down {
		r.add(PeakMemory, float64(p.PeakRSS))
	}
	if p.Failover > 0 {
		r.add("failover/seconds", p.Failover)
	}
	if r.folder.Run.Checked() {
		r.declare(Violations)
	}
	for _, v := range p.Violations {
		r.add(Violations, 1, Part{By: "violation", Name: v.Kind})
	}
	r.declare(FamilyOf(Operations).names...)
	for _, o := range OperationsIn(r.Record, p.Name) {
		r.add(Operations, 1)
		if o.Outcome == result.Superseded || o.Outcome == result.TimedOut {
			r.add("operations/"+string(o.Outcome), 1, Part{By: "operation", Name: o.Kind})
		}
	}
}

// OperationsIn returns a trial's operations in a phase, which may be [result.AllPhases].
func OperationsIn(t result.Trial, phase string) []result.Operation {
	return slices.DeleteFunc(slices.Clone(t.Operations), func(o result.Operation) bool { return o.Phase != phase && phase != result.AllPhases })
}

// Counted returns what the tap counted in some phases.
func Counted(phases ...result.Phase) []result.Requests {
	measured := lists.Filter(phases, func(p result.Phase) bool { return p.API != nil })
	return slices.Concat(lists.Map(measured, func(p result.Phase) []result.Requests { return p.API.Requests })...)
}

// ambiguousResources returns the resources that a run requested from two API groups. It looks at every side, so that a
// metric has one name in all of them.
func ambiguousResources(trials []result.Trial) map[string]bool {
	groups, ambiguous := map[string]string{}, map[string]bool{}
	for _, t := range trials {
		for _, q := range Counted(t.Phases...) {
			groups[q.Resource] = cmp.Or(groups[q.Resource], q.Group)
			if q.Group != "" && q.Group != groups[q.Resource] {
				ambiguous[q.Resource] = true
			}
		}
	}
	return ambiguous
}

// requestName is as in "update/widgets/status".
func requestName(q result.Requests, ambiguous map[string]bool) string {
	resource := cmp.Or(q.Resource, "non-resource")
	if ambiguous[q.Resource] && q.Group != "" && q.Group != result.CoreGroup {
		resource += "." + q.Group
	}
	return path.Join(cmp.Or(q.Verb, "unknown"), resource, q.Subresource)
}

func (r *reader) countRequests(requests []result.Requests, ambiguous map[string]bool) {
	r.declare(FamilyOf(Requests).names...)
	r.declare("api/bytes-sent", "api/bytes-received")
	for _, q := range requests {
		kind := requestName(q, ambiguous)
		count, part := float64(q.Count), Part{By: "request", Name: kind}
		r.add(Requests, count, part)
		r.add("api/"+kind, count)
		r.add("api-status/"+strconv.Itoa(q.Status), count, part)
		r.add(unchangedWrites, float64(q.Unchanged), part)
		r.add("api/bytes-sent", float64(q.BytesSent), part)
		r.add("api/bytes-received", float64(q.BytesReceived), part)
		if q.Writes() {
			r.add(Writes, count, part)
		}
		switch {
		case q.Status == http.StatusConflict:
			r.add(conflicts, count, part)
		case q.Status >= http.StatusBadRequest && q.Status != http.StatusNotFound:
			r.add("api/failures", count, part)
		}
	}
}

func (r *reader) latencies() {
	var all []float64
	byKind := map[string][]float64{}
	for _, o := range OperationsIn(r.Record, r.phase) {
		if o.Outcome == result.TimedOut {
			o.Latency, o.Outlived = math.Inf(1), 0
		}
		if o.Outcome != result.NoEffect {
			all, byKind[o.Kind] = append(all, o.Latency), append(byKind[o.Kind], o.Latency)
			r.values[row{OutlivedMax, r.phase}] = max(r.values[row{OutlivedMax, r.phase}], o.Outlived)
		}
	}
	if len(all) == 0 {
		return
	}
	for suffix, q := range map[string]float64{"p50": 0.5, "p99": 0.99} {
		metric := "converge/" + suffix
		whole := r.addLatency(metric, stats.Percentile(all, q), len(all))
		for kind, latencies := range byKind {
			if value := stats.Percentile(latencies, q); r.addLatency("converge/"+kind+"/"+suffix, value, len(all)) && whole {
				r.explain(row{metric, r.phase}, Part{By: "operation", Name: kind}, value)
			}
		}
	}
}

// addLatency leaves unmeasured a percentile that falls on an operation which never converged. The parts of any other
// are the time that each controller worked, and that its queue held items, for each timed operation.
func (r *reader) addLatency(metric string, seconds float64, operations int) bool {
	if math.IsInf(seconds, 1) {
		return false
	}
	r.add(metric, seconds)
	for by, total := range map[string]string{"controller": ReconcileTime, "queue": QueueWait} {
		for part, spent := range r.Parts(total, r.phase) {
			r.explain(row{metric, r.phase}, Part{By: by, Name: part.Name}, spent/float64(operations))
		}
	}
	return true
}

// MedianLatency returns a trial's [P50] over all phases, with no capture read.
func MedianLatency(record result.Trial) (float64, bool) {
	r := newReader(&result.Folder{}, record)
	r.latencies()
	return r.Value(P50, result.AllPhases)
}
