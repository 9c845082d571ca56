package learn

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// This file judges a takeover: a phase in which the subject starts anew, and the workload changes nothing.

// takeover is what the history shows of such a phase, beyond the state at its end.
type takeover struct {
	started, operated bool
	// deleted has the objects that went, and orphaned those that left their own children behind.
	deleted, orphaned map[history.Ref]bool
}

func (t *takeover) apply(e history.Event) {
	switch c := e.Change; {
	case e.Phase != "":
		*t = takeover{}
	case e.Start != nil:
		t.started = true
	case e.Operation != nil:
		t.operated = true
	case c != nil && t.started && (c.Deleted || c.Object.Unstructured().GetDeletionTimestamp() != nil):
		t.deleted = lists.With(t.deleted, c.Ref, true)
		t.orphaned = lists.With(t.orphaned, c.Ref, t.orphaned[c.Ref] || slices.Contains(c.Object.Unstructured().GetFinalizers(), "orphan"))
	}
}

// effect is something that a takeover did to a kind of child: it restarted its Pods, rebuilt it or destroyed it.
type effect struct {
	what string
	topic
}

// noteEffects takes all the nodes of a family.
func (r *reader) noteEffects(t takeover, f *family, nodes []state.Object) {
	restarts := false
	for _, n := range nodes {
		note := func(what, path string) {
			path = flat.Like(flat.WithoutName(path, r.nameOf(&n)), r.Prefix, "")
			f.effects = lists.With(f.effects, effect{what, topic{n.Kind, path}}, r.slotOf(&n))
			restarts = restarts || what == result.EffectRestarted && n.Kind != "Pod"
		}
		// A kind is watched from the subject's first write to it, so an old object may have no earlier state.
		lost := t.deleted[n.Ref] && (n.Before != nil && n.Before.Unstructured().GetDeletionTimestamp() == nil || !n.Made)
		switch {
		case n.Link == state.Itself:
			continue
		case n.Kind == "Secret":
			for _, path := range replacedKeys(n, nodes) {
				note(destroyed, path)
			}
		case !lost:
		case n.Kind == "Pod":
			note(result.EffectRestarted, "")
		case holdsData(n.Kind), n.Gone && specIn(n.Before)["volumeClaimTemplates"] != nil:
			note(destroyed, "")
		case !n.Gone && n.Kind != "Job":
			note(result.EffectRebuilt, "")
		}
		for _, path := range restartCauses(n, lost && !t.orphaned[n.Ref]) {
			note(result.EffectRestarted, path)
		}
	}
	if restarts {
		delete(f.effects, effect{result.EffectRestarted, topic{kind: "Pod"}})
	}
}

// restartCauses returns the fields for which a workload replaces its Pods, or an empty one if they went with it. The
// strategy OnDelete counts too: an operator that chooses it deletes the Pods itself, once its application is ready.
func restartCauses(n state.Object, deleted bool) []string {
	spec := specIn(n.Before)
	if spec == nil || !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, n.Kind) || spec["replicas"] == int64(0) || spec["paused"] == true {
		return nil
	}
	before, after := onlyTemplate(n.Before), onlyTemplate(n.Content)
	paths := flat.Changed(before, after)
	if deleted && len(paths) == 0 {
		return []string{""}
	}
	was, now := flat.Fields(before), flat.Fields(after)
	return lists.Map(paths, func(path string) string {
		if was[path] == "" {
			return collapse(path, was)
		}
		return collapse(path, now)
	})
}

// settings matches the keys of a Secret that hold a file or an address. Those may change around a password that stays.
var settings = regexp.MustCompile(`(?i)(\.(cnf|cfg|ini|ya?ml|json|toml|properties|xml|gz|sh|env|txt|acl)|conf|config|url|uri|dsn|host|string)\]?$`)

// replacedKeys returns the keys of a Secret whose values no Secret of its family has any more.
func replacedKeys(n state.Object, family []state.Object) (paths []string) {
	var kept []string
	for _, other := range family {
		if other.Kind == "Secret" && !other.Gone {
			kept = slices.AppendSeq(kept, maps.Values(flat.Fields(other.Content)))
		}
	}
	for path, text := range flat.Fields(n.Before) {
		if strings.HasPrefix(path, flat.Step+".data"+flat.Step) && !settings.MatchString(path) && !slices.Contains(kept, text) {
			paths = append(paths, path)
		}
	}
	return paths
}

// effects adds those that the reference lacks. One that it has for half as many objects may be chance.
func (d *differ) effects(p pair) {
	for _, e := range slices.SortedFunc(maps.Keys(p.own.effects), func(a, b effect) int { return cmp.Compare(a.what+a.kind+a.field, b.what+b.kind+b.field) }) {
		if p.reference.effects[e] != "" || d.checkpoints[p.index].effects[e] <= 2*d.model.checkpoints[p.index].effects[e] {
			continue
		}
		slot := p.own.effects[e]
		found := difference{index: p.index, object: p.object, slot: slot, topic: topic{e.kind, e.what + e.field}, shown: e.field, reference: "kept", found: e.what}
		theirs, own := p.referenceBefore.member(slot), p.ownBefore.member(slot)
		switch {
		case e.what != destroyed:
			found.effect = e.what
		case e.kind == "Secret" && theirs != nil && own != nil && theirs.fields[e.field] == own.fields[e.field]:
			continue // A value that two trials share is not generated.
		default:
			found.violation = destroyed
		}
		d.found = append(d.found, found)
	}
}

func countEffects(families map[int]*family) map[effect]int {
	counts := map[effect]int{}
	for _, f := range families {
		for e := range f.effects {
			counts[e]++
		}
	}
	return counts
}

// LeftBehind returns the children that are still there after a takeover, beside a new one of their kind, and that
// the new version does not make for a new object.
func (t *Trial) LeftBehind(index int, fresh *Trial) (signs []Sign) {
	if !t.settled(index) || !fresh.settled(index) {
		return nil
	}
	for object, f := range t.checkpoints[index].families {
		before, wanted, slots := t.before(index, object), fresh.checkpoints[index].families[object], keysOf(f.members, nil)
		if object == state.None || wanted.member("") == nil {
			continue
		}
		unpaired := unpairedOf(wanted, f)
		for _, slot := range slots {
			old := f.members[slot]
			succeeds := func(other string) bool { return f.members[other].kind == old.kind && before.member(other) == nil }
			isOld := old.made && before.member(slot) != nil && wanted.members[slot] == nil && unpaired[old.kind].surplus() > 0
			if i := slices.IndexFunc(slots, succeeds); isOld && i >= 0 && !slices.Contains([]string{revisionKind, "Job", "Pod"}, old.kind) {
				d := difference{index: index, object: object, slot: slot, topic: topic{kind: old.kind}, violation: leaked, reference: slots[i], found: slot}
				sign := t.sign(d)
				sign.Effect, sign.Expect = result.EffectLeft, t.expectation(d)
				signs = append(signs, sign)
			}
		}
	}
	return signs
}
