package judge

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// timing is the part of an object's state that decides when its operations end.
type timing struct {
	open []*operation // acknowledged, in order
	seen int          // how many of the first in open have had all their writes seen
	// A watch can be quicker than a reply. So while an operation is being sent, observations are held until the reply
	// says which version it made.
	sending *operation
	held    []observation
	awaited map[*parent]struct{} // referrers that have not held since the last write
}

// observation is an event, and how the object stood after it.
type observation struct {
	history.Write
	at, goneAt time.Duration
	holds      bool
}

// Stored returns the write that a reply or an event shows.
func Stored(object *unstructured.Unstructured) history.Write {
	// The versions of one resource are ordered integers. One that is not counts as 0, and matches any event.
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return history.Write{UID: object.GetUID(), Version: version, Deleted: object.GetDeletionTimestamp() != nil}
}

func (s observation) includes(earlier history.Write) bool {
	return s.UID == earlier.UID && s.Version >= earlier.Version && (s.Deleted || !earlier.Deleted)
}

func (j *Judge) observe(p *parent, s observation) {
	s.holds, s.goneAt = len(p.violations)+len(p.awaited) == 0, p.goneAt
	if p.sending != nil {
		p.held = append(p.held, s)
	} else {
		j.advance(p, s)
	}
}

// earlierWritesSeen counts the observations that are held too, since the operation that holds them may be waiting for this.
func (p *parent) earlierWritesSeen() bool {
	for _, op := range p.open[p.seen:] {
		for _, write := range op.unseen {
			if !slices.ContainsFunc(p.held, func(s observation) bool { return s.includes(write) }) {
				return false
			}
		}
	}
	return true
}

// advance ends the operations whose writes an observation includes, if the rules held at it.
func (j *Judge) advance(p *parent, s observation) {
	for _, op := range p.open[p.seen:] {
		op.unseen = slices.DeleteFunc(op.unseen, s.includes)
	}
	for p.seen < len(p.open) && len(p.open[p.seen].unseen) == 0 {
		p.seen++
	}
	if s.holds {
		p.end(p.seen, Converged, s)
	}
	include(j.behind, p, p.seen < len(p.open))
}

// end gives the outcome to the last of the first n operations that has an effect. It has overtaken the others,
// unless it timed out: then they did too.
func (p *parent) end(n int, outcome string, s observation) {
	for _, op := range slices.Backward(p.open[:n]) {
		if !op.Effect {
			continue
		}
		if op.Outcome, op.Latency = outcome, s.at-op.Planned; outcome == Converged {
			outcome = Superseded
		}
		if spec.Verb(op.Verb) == spec.Delete && op.Child == "" && s.goneAt != 0 {
			op.Outlived = max(0, s.at-s.goneAt)
		}
	}
	p.open, p.seen = p.open[n:], max(0, p.seen-n)
}
