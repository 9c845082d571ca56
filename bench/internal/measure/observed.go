package measure

import (
	"cmp"
	"math"
	"net/http"
	"path"
	"strconv"

	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// observed measures what the harness saw from outside the subject.
func (r *reader) observed() {
	for _, record := range r.Record.Phases {
		p := r.phases[record.Name]
		p.add(Duration, record.End-record.Start)
		if record.Down {
			p.declare(CPU)
		}
		for _, span := range record.Spans {
			p.add(CPU, span.CPUSeconds)
		}
		if record.API != nil {
			p.countRequests(record.API.Requests, r.ambiguous)
			if !record.Down {
				p.add("api/watches", float64(record.API.OpenWatches))
			}
		}
		if r.folder.Run.Checked() {
			p.declare(Violations)
		}
		for _, v := range record.Violations {
			p.add(Violations, 1, Part{By: "violation", Name: v.Kind})
		}
		p.declare(FamilyOf(Operations).names...)
	}
	for _, o := range r.Record.Operations {
		if p := r.phases[o.Phase]; p != nil {
			p.add(Operations, 1)
			if o.Outcome == result.Superseded || o.Outcome == result.TimedOut {
				p.add("operations/"+string(o.Outcome), 1, Part{By: "operation", Name: o.Kind})
			}
		}
	}
}

// ambiguousResources returns the resources that a run requested from two API groups. It looks at every side, so that a
// metric has one name in all of them.
func ambiguousResources(trials []result.Trial) map[string]bool {
	groups, ambiguous := map[string]string{}, map[string]bool{}
	for _, t := range trials {
		for _, p := range t.Phases {
			if p.API == nil {
				continue
			}
			for _, q := range p.API.Requests {
				groups[q.Resource] = cmp.Or(groups[q.Resource], q.Group)
				if q.Group != "" && q.Group != groups[q.Resource] {
					ambiguous[q.Resource] = true
				}
			}
		}
	}
	return ambiguous
}

const unchangedWrites, conflicts = "api/unchanged-writes", "api/conflicts"

// requestName is as in "update/widgets/status".
func requestName(q result.Requests, ambiguous map[string]bool) string {
	resource := cmp.Or(q.Resource, "non-resource")
	if ambiguous[q.Resource] && q.Group != "" && q.Group != result.CoreGroup {
		resource += "." + q.Group
	}
	return path.Join(cmp.Or(q.Verb, "unknown"), resource, q.Subresource)
}

func (p *phase) countRequests(requests []result.Requests, ambiguous map[string]bool) {
	p.declare(FamilyOf(Requests).names...)
	p.declare("api/bytes-sent", "api/bytes-received")
	for _, q := range requests {
		kind := requestName(q, ambiguous)
		count, part := float64(q.Count), Part{By: "request", Name: kind}
		p.add(Requests, count, part)
		p.add("api/"+kind, count)
		p.add("api-status/"+strconv.Itoa(q.Status), count, part)
		p.add(unchangedWrites, float64(q.Unchanged), part)
		p.add("api/bytes-sent", float64(q.BytesSent), part)
		p.add("api/bytes-received", float64(q.BytesReceived), part)
		if q.Writes() {
			p.add(Writes, count, part)
		}
		switch {
		case q.Status == http.StatusConflict:
			p.add(conflicts, count, part)
		case q.Status >= http.StatusBadRequest && q.Status != http.StatusNotFound:
			p.add("api/failures", count, part)
		}
	}
}

func (r *reader) latencies() {
	for name, p := range r.phases {
		var all []float64
		var outlived float64
		byKind := map[string][]float64{}
		for _, o := range r.Record.Operations {
			if o.Outcome != result.NoEffect && (o.Phase == name || name == result.AllPhases) {
				if o.Outcome == result.TimedOut {
					o.Latency, o.Outlived = math.Inf(1), 0
				}
				all, byKind[o.Kind] = append(all, o.Latency), append(byKind[o.Kind], o.Latency)
				outlived = max(outlived, o.Outlived)
			}
		}
		if len(all) == 0 {
			continue
		}
		p.add(OutlivedMax, outlived)
		for suffix, q := range map[string]float64{"p50": 0.5, "p99": 0.99} {
			metric := "converge/" + suffix
			whole := p.addLatency(metric, stats.Percentile(all, q), len(all))
			for kind, latencies := range byKind {
				if value := stats.Percentile(latencies, q); p.addLatency("converge/"+kind+"/"+suffix, value, len(all)) && whole {
					p.explain(metric, value, Part{By: "operation", Name: kind})
				}
			}
		}
	}
}

// MedianLatency returns a trial's [P50] over all phases, with no capture read.
func MedianLatency(record result.Trial) (float64, bool) {
	r := reader{Trial: &Trial{Record: record, phases: map[string]*phase{result.AllPhases: newPhase()}}}
	r.latencies()
	return r.Value(P50, result.AllPhases)
}

// addLatency leaves unmeasured a percentile that falls on an operation which never converged.
func (p *phase) addLatency(metric string, seconds float64, operations int) bool {
	if math.IsInf(seconds, 1) {
		return false
	}
	p.add(metric, seconds)
	p.explainLatency(metric, operations)
	return true
}

// explainLatency gives the time that each controller worked, and that its queue held items, for each timed operation.
func (p *phase) explainLatency(metric string, operations int) {
	for by, total := range map[string]string{"controller": ReconcileTime, "queue": QueueWait} {
		for part, seconds := range p.parts[total] {
			p.explain(metric, seconds/float64(operations), Part{By: by, Name: part.Name})
		}
	}
}
