package detect

import (
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
)

// Line returns the subject's own line that sends the requests behind a finding, or "".
func Line(f result.SideFinding, trace *senders.Trace) string {
	wasted := senders.Query{
		Kind:  func(k senders.Kind) bool { return writeName(k.Requests()) == f.About },
		Phase: func(string) bool { return true },
	}
	switch f.Kind {
	case result.FindingUnchangedWrites:
		wasted.Only = senders.Hold.Unchanged
		return trace.Line(wasted)
	case result.FindingConflicts:
		wasted.Only = senders.Hold.Conflict
		return trace.Line(wasted)
	case result.FindingHotLoop, result.FindingPolling:
		// A loop with a field wakes itself by the writes that change something.
		return trace.IdleLine(f.Phase, func(h senders.Hold) bool { return f.Field == "" || h.Changed })
	case result.FindingUnfilteredCache:
		if f.Phase != "" {
			return trace.Starter(func(k senders.Kind) bool { return resourceName(k.Group, k.Resource) == f.About })
		}
	}
	return ""
}
