package learn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/state"
)

// This file finds the violations that one trial shows with no reference.

func (t *Trial) alone() []difference {
	var found []difference
	for index, c := range t.checkpoints {
		fresh := t.exemplars(c)
		for _, object := range slices.Sorted(maps.Keys(c.families)) {
			switch f := c.families[object]; {
			case object == state.None:
			case f.members[""] == nil:
				found = append(found, t.orphans(index, object)...)
			case f.aged && !f.tampered && !f.members[""].deleting:
				found = append(found, fresh.unlike(t.specOf(object, f), f, index, object)...)
			}
		}
	}
	return slices.DeleteFunc(found, func(d difference) bool { return t.reported(d) || t.ruled(d) })
}

// orphans are the children that outlive their parent to the end of the trial.
func (t *Trial) orphans(index, object int) []difference {
	f, last := t.checkpoints[index].families[object], t.checkpoints[len(t.checkpoints)-1].families[object]
	var found []difference
	for _, slot := range slices.Sorted(maps.Keys(f.members)) {
		m := f.members[slot]
		if m.made && (m.link == state.ByLabel || m.link == state.ByName) && !holdsData(m.kind) && last.member(slot) != nil && last.member("") == nil {
			found = append(found, difference{index: index, object: object, slot: slot, topic: topic{kind: m.kind}, violation: leaked, reference: absent, found: present})
		}
	}
	return found
}

// holdsData is true of the kinds that are often kept on purpose.
func holdsData(kind string) bool {
	return slices.Contains([]string{"PersistentVolumeClaim", "PersistentVolume", "Secret", "VolumeSnapshot", "Namespace"}, kind)
}

// specOf is the same for two objects of a set that ask for the same thing.
func (t *Trial) specOf(object int, f *family) string {
	p, fields := t.parents[object], f.members[""].fields
	parts := []string{p.Set, p.Namespace}
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		if !flat.InStatus(path) {
			parts = append(parts, path, fields[path].trace)
		}
	}
	return strings.Join(parts, "\n")
}

// exemplars holds, by spec, the families that are as they were created.
type exemplars map[string][]*family

func (t *Trial) exemplars(c checkpoint) exemplars {
	fresh := exemplars{}
	for _, object := range slices.Sorted(maps.Keys(c.families)) {
		if f := c.families[object]; f.members[""] != nil && !f.aged && !f.tampered {
			spec := t.specOf(object, f)
			fresh[spec] = append(fresh[spec], f)
		}
	}
	return fresh
}

// fromSpec reports whether a field goes by the spec alone, as far as two objects created alike can show.
func (e exemplars) fromSpec(slot, path string) bool {
	shown := false
	for _, alike := range e {
		first := alike[0].members[slot]
		for _, other := range alike[1:] {
			if m := other.members[slot]; (m == nil) != (first == nil) || m != nil && m.fields[path] != first.fields[path] {
				return false
			}
			shown = shown || first != nil
		}
	}
	return shown
}

// unlike finds the fields in which an updated object's children differ from those of one created with its spec.
func (e exemplars) unlike(spec string, f *family, index, object int) []difference {
	if len(e[spec]) == 0 {
		return nil
	}
	var found []difference
	for _, slot := range slices.Sorted(maps.Keys(f.members)) {
		own, first := f.members[slot], e[spec][0].members[slot]
		if slot == "" || first == nil || !own.made || !builtIn(own.kind) {
			continue
		}
		for _, path := range slices.Sorted(maps.Keys(first.fields)) {
			want, got := first.fields[path], own.fields[path]
			if want.varies || got.varies || got.text == want.text || fixedAtCreation(own, path) || !e.fromSpec(slot, path) {
				continue
			}
			got.text = cmp.Or(got.text, absent)
			found = append(found, difference{
				index: index, object: object, slot: slot, topic: topic{own.kind, path}, shown: path, violation: stale, reference: want.text, found: got.text,
			})
		}
	}
	return found
}

// builtIn is false of a custom kind, of which it is not known what is fixed at creation or left to another controller.
func builtIn(kind string) bool {
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.Kind == kind {
			return true
		}
	}
	return false
}

// fixedAtCreation covers what the apiserver refuses to change, and what often tells of an object's past.
func fixedAtCreation(m *member, path string) bool {
	field := flat.Show(path)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(field, prefix) })
	}
	return slices.Contains([]string{"Job", "Pod", "PersistentVolumeClaim", "Secret"}, m.kind) || m.fields[flat.Step+".immutable"].text == "true" ||
		strings.Contains(field, "annotations[") || strings.Contains(field, "annotations.") || strings.Contains(strings.ToLower(field), "generation") ||
		strings.HasSuffix(field, ".imagePullPolicy") || // The apiserver chooses it by the first image.
		starts("status", "(count)", "roleRef", "spec.selector.match", "spec.volumeClaimTemplates", "spec.serviceName", "spec.podManagementPolicy", "spec.clusterIP")
}
