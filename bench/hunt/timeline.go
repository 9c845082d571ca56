package hunt

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

// event is a line of a timeline.
type event struct {
	at       time.Duration
	by, what string
	// deleted is the name of an object that it deletes, or tells the end of.
	deleted string
}

const (
	byFault, bySubject, byCluster = "fault", "subject", "cluster"
	starts, expired               = "starts", "a watch gets 410 Gone"
)

// eventOf leaves out reads that succeed, writes that change nothing, and changes other than deletes.
func eventOf(e history.Event) (line event, told bool) {
	line = event{at: e.At, by: bySubject}
	switch q := e.Request; {
	case e.Operation != nil:
		line.by, line.what = "workload", e.Operation.Kind+" "+e.Operation.Name
	case e.Fault != "":
		line.by, line.what = byFault, e.Fault
	case e.Start != nil:
		line.what = starts
	case e.Exit != nil && !e.Exit.Stopped:
		line.what = "ends with " + e.Exit.Status
	case e.Change != nil && e.Change.Deleted && !e.Change.Bookkeeping() && e.Change.Kind != "Pod":
		line.by, line.what, line.deleted = byCluster, e.Change.Kind+" "+e.Change.Name+" is gone", e.Change.Name
	case q == nil:
	case q.Verb == "watch" && q.Injected:
		line.what = expired
	case q.Changed || q.Status >= http.StatusBadRequest && q.Verb != "get" && q.Verb != "watch":
		if line.what = describeRequest(*q); q.Verb == "delete" && q.Changed {
			line.deleted = q.Name
		}
	}
	return line, line.what != ""
}

func describeRequest(q history.Request) string {
	what := strings.TrimSpace(q.Verb + " " + path.Join(q.Resource, q.Subresource) + " " + q.Name)
	switch {
	case q.LostStatus != 0:
		return what + fmt.Sprintf(": stored, and answered %d", q.Status)
	case q.Status >= http.StatusBadRequest:
		return what + strings.TrimSpace(fmt.Sprintf(": %d %s", q.Status, http.StatusText(q.Status)))
	}
	return what
}

// timeline gives the last few events before the first of some faults, and those after it. A request that is repeated
// stands once.
func timeline(all []event, faults []string) []result.HuntEvent {
	const before, first, last, moment = 5, 16, 8, 250 * time.Millisecond
	events := slices.DeleteFunc(slices.Clone(all), func(e event) bool {
		return e.by == byCluster && slices.ContainsFunc(all, func(own event) bool {
			return own.by == bySubject && own.deleted == e.deleted && (own.at-e.at).Abs() < moment
		})
	})
	// A fault is recorded once it is in force, and so after the start or the 410s that it causes.
	for i, e := range events {
		from := i
		for j := i - 1; e.by == byFault && j >= 0 && events[j].by != byFault; j-- {
			if events[j].what == expired || events[j].what == starts && j == i-1 {
				from = j
			}
		}
		copy(events[from+1:i+1], events[from:i])
		e.at = events[from].at
		events[from] = e
	}
	at := max(0, slices.IndexFunc(events, func(e event) bool { return e.by == byFault && slices.Contains(faults, e.what) }))
	var lines []result.HuntEvent
	for _, e := range events[max(0, at-before):] {
		recent := lines[max(0, len(lines)-3):]
		if i := slices.IndexFunc(recent, func(line result.HuntEvent) bool { return line.What == e.what && line.At >= 0 }); i >= 0 && e.by == bySubject {
			recent[i].Count++
			continue
		}
		lines = append(lines, result.HuntEvent{At: (e.at - events[at].at).Seconds(), By: e.by, What: e.what, Count: 1})
	}
	if left := len(lines) - first - last; left > 1 {
		return slices.Replace(lines, first, first+left, result.HuntEvent{At: lines[first].At, Count: left})
	}
	return lines
}
