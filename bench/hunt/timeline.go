package hunt

import (
	"fmt"
	"net/http"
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
}

const byFault = "fault"

// eventOf leaves out reads that succeed, writes that change nothing, and changes other than deletes.
func eventOf(e history.Event) (event, bool) {
	switch q := e.Request; {
	case e.Operation != nil:
		return event{e.At, "workload", e.Operation.Kind + " " + e.Operation.Name}, true
	case e.Fault != "":
		return event{e.At, byFault, e.Fault}, true
	case e.Start != nil:
		return event{e.At, "subject", "starts"}, true
	case e.Exit != nil && !e.Exit.Stopped:
		return event{e.At, "subject", "ends with " + e.Exit.Status}, true
	case e.Change != nil && e.Change.Deleted && !e.Change.Bookkeeping() && e.Change.Kind != "Pod":
		return event{e.At, "cluster", e.Change.Kind + " " + e.Change.Name + " is gone"}, true
	case q == nil || isBookkeeping(*q) || !q.Changed && (q.Status < http.StatusBadRequest || q.Verb == "get" || q.Verb == "watch" && !q.Injected):
		return event{}, false
	}
	q := e.Request
	what := strings.TrimSpace(q.Verb + " " + resourceOf(*q) + " " + q.Name)
	switch {
	case q.LostStatus != 0:
		what += fmt.Sprintf(": stored, and answered %d", q.Status)
	case q.Status >= http.StatusBadRequest:
		what += fmt.Sprintf(": %d %s", q.Status, http.StatusText(q.Status))
	}
	return event{e.At, "subject", strings.TrimSpace(what)}, true
}

// timeline gives the last few events before the first fault, and those after it. A failed request that is repeated stands once.
func timeline(events []event, faults []string) []result.HuntEvent {
	const before, first, last = 5, 16, 8
	at := max(0, slices.IndexFunc(events, func(e event) bool { return e.by == byFault && slices.Contains(faults, e.what) }))
	var lines []result.HuntEvent
	for _, e := range events[max(0, at-before):] {
		recent := lines[max(0, len(lines)-3):]
		if i := slices.IndexFunc(recent, func(line result.HuntEvent) bool { return line.What == e.what }); i >= 0 && e.by == "subject" {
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
