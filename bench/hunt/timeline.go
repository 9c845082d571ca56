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

const byFault, bySubject, byCluster, starts = "fault", "subject", "cluster", "starts"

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
	case q == nil || isBookkeeping(*q):
	case q.Verb == "watch" && q.Injected:
		line.what = "a watch gets 410 Gone"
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
	for i := 1; i < len(events); i++ {
		// A fault is recorded once it is in force, and so after the start that it causes.
		if events[i].by == byFault && events[i-1].what == starts {
			events[i].at = events[i-1].at
			events[i], events[i-1] = events[i-1], events[i]
		}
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
