package learn

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// This file finds the violations that one trial shows with no reference.

func (t *Trial) alone() (found []difference) {
	for index := range t.checkpoints {
		fresh := exemplars{Trial: t}
		found = append(found, fresh.faultsAt(index, func(object int, f *family) []difference {
			if !f.aged || f.members[""].deleting {
				return nil
			}
			return fresh.unlike(f, index, object)
		})...)
	}
	return slices.DeleteFunc(found, func(d difference) bool { return t.reported(d) || t.ruled(d) })
}

// orphans are the children that outlive their parent to the end of the trial.
func (t *Trial) orphans(index, object int) []difference {
	f, last := t.checkpoints[index].families[object], t.checkpoints[len(t.checkpoints)-1].families[object]
	var found []difference
	for _, slot := range keysOf(f.members, nil) {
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
	for _, path := range keysOf(fields, nil) {
		if !flat.InStatus(path) {
			parts = append(parts, path, fields[path].trace)
		}
	}
	return strings.Join(parts, "\n")
}

// exemplars holds, by spec, the families of a trial that are as they were created.
type exemplars struct {
	*Trial
	bySpec map[string][]*family
	// bySpecAlone has the answers of fromSpec, by slot and path.
	bySpecAlone map[[2]string]bool
}

// faultsAt adds a checkpoint's exemplars. It returns the orphans there, and what judge finds in each family that has its
// object and was not tampered with.
func (e *exemplars) faultsAt(index int, judge func(object int, f *family) []difference) (found []difference) {
	families := e.checkpoints[index].families
	objects := keysOf(families, nil)
	for _, object := range objects {
		if f := families[object]; f.members[""] != nil && !f.aged && !f.tampered {
			spec := e.specOf(object, f)
			e.bySpec = lists.With(e.bySpec, spec, append(e.bySpec[spec], f))
		}
	}
	e.bySpecAlone = map[[2]string]bool{}
	for _, object := range objects {
		switch f := families[object]; {
		case object == state.None:
		case f.members[""] == nil:
			found = append(found, e.orphans(index, object)...)
		case !f.tampered:
			found = append(found, judge(object, f)...)
		}
	}
	return found
}

// exemplarOf returns the first family that was created with the spec that an object has now, or nil.
func (e *exemplars) exemplarOf(object int, f *family) *family {
	return cmp.Or(e.bySpec[e.specOf(object, f)]...)
}

// fromSpec reports whether a field goes by the spec alone, as far as two objects created alike can show.
func (e *exemplars) fromSpec(slot, path string) (shown bool) {
	if shown, known := e.bySpecAlone[[2]string{slot, path}]; known {
		return shown
	}
	defer func() { e.bySpecAlone[[2]string{slot, path}] = shown }()
	for _, alike := range e.bySpec {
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
func (e *exemplars) unlike(f *family, index, object int) (found []difference) {
	exemplar := e.exemplarOf(object, f)
	for _, slot := range keysOf(f.members, nil) {
		own, first := f.members[slot], exemplar.member(slot)
		if slot == "" || first == nil || !own.made || !builtIn(own.kind) {
			continue
		}
		for _, path := range keysOf(first.fields, nil) {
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
