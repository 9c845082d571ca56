package hunt

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/expect"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lineage"
)

// This file works out what the clean runs say must be true after a step.

// slot finds an object in another trial.
type slot struct{ kind, name string }

// snapshot is the story's own objects, and those that the subject made, at a checkpoint.
type snapshot map[slot]*occupant

// occupant is the objects of one slot.
type occupant struct {
	// least counts them, in the run that has fewest.
	least int
	made  bool
	// replaced is set if one was deleted in this step.
	replaced bool
	fields   map[string]string
}

// revisionKind tells of the past, which a fault may change.
const revisionKind = "ControllerRevision"

// varies stands for a field's value where objects or runs disagree on it.
const varies = "\x00"

func takeSnapshot(state *expect.State, parents []lineage.Parent) snapshot {
	s := snapshot{}
	for _, o := range state.Objects() {
		made := state.Made(o)
		own := slices.ContainsFunc(parents, func(p lineage.Parent) bool { return p.Ref == o.Ref })
		if !made && !own || o.Bookkeeping() || o.Kind == revisionKind {
			continue
		}
		next := &occupant{least: 1, made: made, fields: map[string]string{}}
		for path, f := range state.Fields(o) {
			if isExpected(path, own) {
				next.fields[path] = steadyValue(path, f.Masked)
			}
		}
		at := slot{o.Kind, o.Slot}
		if other := s[at]; other != nil {
			next.agree(other)
			next.least = other.least + 1
		}
		s[at] = next
	}
	for _, o := range state.Lost() {
		if now := s[slot{o.Kind, o.Slot}]; now != nil {
			now.replaced = true
		}
	}
	return s
}

// isExpected picks the fields that are the subject's work, and that say how things stand and not how they came about.
func isExpected(path string, own bool) bool {
	if own {
		return path == "metadata.finalizers" || inStatus(path) && !strings.HasSuffix(path, ".message") && !strings.HasSuffix(path, ".reason")
	}
	return !inStatus(path) && !strings.Contains(path, "metadata.annotations") && !strings.Contains(strings.ToLower(path), "generation")
}

func inStatus(path string) bool {
	return strings.HasPrefix(path, "status.") || strings.HasPrefix(path, "status[")
}

func steadyValue(path, value string) string {
	behind := strings.HasSuffix(path, "observedGeneration") && value != flat.CurrentGeneration
	if behind || flat.HasDigest(value) || history.WithoutTimes(value) == "<time>" {
		return varies
	}
	return value
}

func (o *occupant) agree(other *occupant) {
	o.least, o.replaced = min(o.least, other.least), o.replaced || other.replaced
	for _, path := range slices.Concat(slices.Collect(maps.Keys(o.fields)), slices.Collect(maps.Keys(other.fields))) {
		if o.fields[path] != other.fields[path] {
			o.fields[path] = varies
		}
	}
}

// agreed merges the snapshots of several runs.
func agreed(snapshots []snapshot) snapshot {
	all := snapshot{}
	for _, s := range snapshots {
		for at, o := range s {
			if all[at] == nil {
				own := *o
				own.fields, all[at] = maps.Clone(o.fields), &own
			}
		}
	}
	for at, o := range all {
		for _, s := range snapshots {
			o.agree(cmp.Or(s[at], &occupant{}))
		}
	}
	return all
}

// allowAnySurvivor expects nothing of a field that tells the objects of a slot apart at some step. The subject may keep
// any of them when it scales down, even if every clean run kept the same one.
func (s *story) allowAnySurvivor() {
	for _, crowded := range s.clean {
		for at, siblings := range crowded.state {
			for path, value := range siblings.fields {
				if siblings.least < 2 || value != varies {
					continue
				}
				for _, other := range s.clean {
					if o := other.state[at]; o != nil {
						o.fields[path] = varies
					}
				}
			}
		}
	}
}

// mostMade counts, by kind, the objects that the subject has made, in the run that has most.
func mostMade(snapshots []snapshot) map[string]int {
	most := map[string]int{}
	for _, s := range snapshots {
		counts := map[string]int{}
		for at, o := range s {
			if o.made {
				counts[at.kind] += o.least
				most[at.kind] = max(most[at.kind], counts[at.kind])
			}
		}
	}
	return most
}

func (s snapshot) has(at slot) bool { return s[at] != nil && s[at].least > 0 }

func (s snapshot) field(at slot, path string) string {
	if s[at] == nil {
		return ""
	}
	return s[at].fields[path]
}

func (s *story) after(step int) snapshot {
	if step < 0 {
		return nil
	}
	return s.clean[step].state
}

// expectations are for a phase that runs the steps from and to. The subject may never have seen the state after the
// step skipped, if that is not negative, so it need not have what only that step led to.
func (s *story) expectations(from, to, skipped int) []history.Expectation {
	var found, kept []history.Expectation
	now, before := s.after(to), s.after(to-1)
	slots := slices.SortedFunc(maps.Keys(now), func(a, b slot) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
	for _, at := range slots {
		o := now[at]
		if o.least == 0 || skipped >= 0 && s.isLeftBy(at, skipped, to) {
			continue
		}
		about := history.Expectation{Kind: at.kind, Name: at.name}
		if exists := about; o.made {
			if exists.Check, exists.Count = history.AtLeast, o.least; skipped >= 0 {
				exists.Count = 1
			}
			found = append(found, exists)
		}
		paths := slices.Collect(maps.Keys(o.fields))
		if before.has(at) {
			paths = slices.AppendSeq(paths, maps.Keys(before[at].fields))
		}
		for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
			value, was := o.fields[path], before.field(at, path)
			if s.limited && inStatus(path) {
				continue // The rest of it may wait for an application.
			}
			if value == varies || value == "" && was == varies || skipped >= 0 && value == was && value != s.after(skipped-1).field(at, path) {
				continue
			}
			field := about
			field.Check, field.Field, field.Value = history.HasField, path, value
			found = append(found, field)
		}
		if about.Check = history.Kept; o.made && s.after(from-1).has(at) && s.after(from).has(at) && !s.after(from)[at].replaced && !o.replaced {
			kept = append(kept, about)
		}
	}
	return slices.Concat(found, s.limits(to, skipped), kept)
}

func (s *story) made(step int, kind string) int {
	if step < 0 {
		return 0
	}
	return s.clean[step].made[kind]
}

// isLeftBy reports whether an object that is there after a step may be there only because of one that was skipped.
func (s *story) isLeftBy(at slot, skipped, step int) bool {
	needed := s.steps[skipped].is("create") && !s.steps[step].is("delete")
	return !needed && s.after(skipped).has(at) && !s.after(skipped-1).has(at)
}

// limits says how many objects of each kind the subject may have made, for each kind that it ever makes. A count
// that a skipped step set, and that this one leaves, is no limit: the subject may read a spec only as it creates.
func (s *story) limits(step, skipped int) []history.Expectation {
	most := map[string]int{}
	for _, c := range s.clean {
		for kind := range c.made {
			now := s.made(step, kind)
			if skipped < 0 || now != s.made(step-1, kind) || now == s.made(skipped-1, kind) {
				most[kind] = now
			}
		}
	}
	var limits []history.Expectation
	for _, kind := range slices.Sorted(maps.Keys(most)) {
		limits = append(limits, history.Expectation{Kind: kind, Check: history.AtMost, Count: most[kind]})
	}
	return limits
}
