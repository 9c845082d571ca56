package learn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
)

// Span is a phase of a trial with faults, by the clean checkpoints that it stands for.
type Span struct {
	// From and To differ if it runs two of the clean phases as one.
	From, To int
	// Skipped is a checkpoint whose state the subject may never have seen, or -1. It then need not have what only that
	// phase led to, unless the phase Created an object that is still there.
	Skipped int
	Created bool
}

// Expect returns what must be true at the end of a span.
func (c *Clean) Expect(span Span) []history.Expectation {
	now := c.at(span.To)
	if now == nil || span.Skipped >= 0 && (c.at(span.Skipped) == nil || c.at(span.Skipped-1) == nil || c.at(span.To-1) == nil) {
		return nil
	}
	var found, kept []history.Expectation
	for _, at := range slices.SortedFunc(maps.Keys(now.slots), func(a, b slot) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) }) {
		o, about := now.slots[at], history.Expectation{Kind: at.kind, Name: at.name}
		if span.Skipped >= 0 && !span.Created && c.at(span.Skipped).of(at) != nil && c.at(span.Skipped-1).of(at) == nil {
			continue
		}
		if exists := about; o.made {
			if exists.Check, exists.Count = history.AtLeast, o.least; span.Skipped >= 0 {
				exists.Count = 1
			}
			found = append(found, exists)
		}
		found = append(found, c.fields(span, at)...)
		if first := c.at(span.From).of(at); o.made && !o.replaced && first != nil && !first.replaced && c.at(span.From-1).of(at) != nil {
			about.Check = history.Kept
			kept = append(kept, about)
		}
	}
	return slices.Concat(found, c.limits(span), kept)
}

func (c *Clean) fields(span Span, at slot) (found []history.Expectation) {
	o, before := c.at(span.To).of(at), c.at(span.To-1).of(at)
	if o.fields == nil {
		return nil
	}
	for _, path := range keysOf(o.fields, before.all()) {
		e, was := history.Expectation{Kind: at.kind, Name: at.name, Field: path, Check: history.HasField, Value: o.fields[path]}, before.all()[path]
		// An annotation often tells of the past, which is another if a state was skipped.
		if span.Skipped >= 0 && (strings.Contains(path, "metadata.annotations") || e.Value == was && was != c.at(span.Skipped - 1).of(at).all()[path]) {
			continue
		}
		if e.Value != unknown && (e.Value != "" || was != unknown) {
			found = append(found, e)
		}
		if e.Check, e.Value = o.hidden[path], ""; e.Check != "" && before != nil && span.Skipped < 0 {
			found = append(found, e)
		}
	}
	return found
}

// limits says how many objects of each kind the subject may have made. A count that a skipped phase set, and that this
// one leaves, is no limit: the subject may read a spec only as it creates.
func (c *Clean) limits(span Span) (limits []history.Expectation) {
	for _, kind := range c.kinds {
		now := c.at(span.To).made[kind]
		if span.Skipped < 0 || now != c.at(span.To - 1).made[kind] || now == c.at(span.Skipped - 1).made[kind] {
			limits = append(limits, history.Expectation{Kind: kind, Check: history.AtMost, Count: now})
		}
	}
	return limits
}

// at gives an empty snapshot before the first checkpoint.
func (c *Clean) at(index int) *snapshot {
	if index < 0 {
		return &snapshot{}
	}
	return c.snapshots[index]
}

func (s *snapshot) of(at slot) *occupant {
	if s == nil {
		return nil
	}
	return s.slots[at]
}

func (o *occupant) all() map[string]string {
	if o == nil {
		return nil
	}
	return o.fields
}
