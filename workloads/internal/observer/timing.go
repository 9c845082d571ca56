package observer

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// timing is the part of an object's state that decides when its operations end.
type timing struct {
	open []*Operation // acknowledged, in order
	seen int          // how many of the first in open have had all their writes seen
	// A watch can be quicker than a reply. So while a request is out, sightings are kept, and are gone through
	// when the reply says which version it made.
	writing bool
	history []sighting
	awaited map[*parent]struct{} // referrers that have not held since the last write
}

// sighting is an event, and how the object stood after it.
type sighting struct {
	Write
	at, goneAt time.Time
	holds      bool
}

// Write is a version of an object, or its deletion.
type Write struct {
	uid     types.UID
	version uint64
	deleted bool
}

// Stored returns the write that a reply or an event shows.
func Stored(object *unstructured.Unstructured) Write {
	// The versions of one resource are ordered integers. One that is not counts as 0, and matches any event.
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return Write{uid: object.GetUID(), version: version, deleted: object.GetDeletionTimestamp() != nil}
}

// Deleted returns the write that deletes an object.
func Deleted(uid types.UID) Write { return Write{uid: uid, deleted: true} }

func sightingOf(e event) sighting {
	s := sighting{Write: Stored(e.object), at: e.at}
	s.deleted = s.deleted || e.deleted
	return s
}

func (w Write) includes(earlier Write) bool {
	return w.uid == earlier.uid && w.version >= earlier.version && (w.deleted || !earlier.deleted)
}

func (o *Observer) record(p *parent, s sighting) {
	s.holds, s.goneAt = len(p.violations)+len(p.awaited) == 0, p.goneAt
	if p.writing {
		p.history = append(p.history, s)
	} else {
		o.advance(p, s)
	}
}

// advance ends the operations whose writes a sighting includes, if the rules held at it.
func (o *Observer) advance(p *parent, s sighting) {
	for _, op := range p.open[p.seen:] {
		op.unseen = slices.DeleteFunc(op.unseen, s.includes)
	}
	for p.seen < len(p.open) && len(p.open[p.seen].unseen) == 0 {
		p.seen++
	}
	if s.holds {
		p.end(p.seen, Converged, s)
	}
	include(o.behind, p, p.seen < len(p.open))
}

// end gives the outcome to the last of the first n operations that has an effect. It has overtaken the others.
func (p *parent) end(n int, outcome string, s sighting) {
	for _, op := range slices.Backward(p.open[:n]) {
		if !op.Op.Effect {
			continue
		}
		op.Outcome, op.Latency, outcome = outcome, s.at.Sub(op.Planned), Superseded
		if op.Op.Verb == spec.Delete && op.Op.Child == nil && !s.goneAt.IsZero() {
			op.Outlived = max(0, s.at.Sub(s.goneAt))
		}
	}
	p.open, p.seen = p.open[n:], max(0, p.seen-n)
}
