package observer

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// familyKey says whose children these are, by the parent's name or else by its UID. Children are filed under it whether
// or not the parent has been seen, because watches of different kinds keep no order among them.
type familyKey struct {
	child *spec.Child
	name  name
	uid   types.UID
}

// family holds children by their own UID.
type family map[types.UID]offspring

type offspring struct {
	*unstructured.Unstructured
	parentUID types.UID // empty if the child does not say
}

// filed is where a child was last put.
type filed struct {
	child *spec.Child
	uid   types.UID
}

// parentage returns the parents that a child claims, each with its UID if known.
func (o *Observer) parentage(set *spec.Set, child *spec.Child, object *unstructured.Unstructured) map[familyKey]types.UID {
	claims := map[familyKey]types.UID{}
	by := child.Labels
	if by == (spec.ParentLabels{}) {
		for _, owner := range object.GetOwnerReferences() {
			if owner.Kind == set.Kind.Kind {
				claims[familyKey{child: child, uid: owner.UID}] = owner.UID
			}
		}
		return claims
	}
	labels := object.GetLabels()
	uid := types.UID(labels[by.UID])
	if parent := labels[by.Name]; parent != "" {
		claims[familyKey{child: child, name: o.nameOf(set, cmp.Or(labels[by.Namespace], object.GetNamespace()), parent)}] = uid
	} else if uid != "" {
		claims[familyKey{child: child, uid: uid}] = uid
	}
	return claims
}

func (o *Observer) parentOf(key familyKey) *parent {
	if key.uid != "" {
		return o.byUID[key.uid]
	}
	return o.byName[key.name]
}

func (o *Observer) childChanged(e event) {
	uid := e.object.GetUID()
	place := filed{e.child, uid}
	affected := o.places[place]
	for _, key := range affected {
		if delete(o.families[key], uid); len(o.families[key]) == 0 {
			delete(o.families, key)
		}
	}
	delete(o.places, place)
	for key, parentUID := range o.parentage(e.set, e.child, e.object) {
		if !slices.Contains(affected, key) {
			affected = append(affected, key)
		}
		if e.deleted {
			continue
		}
		if o.families[key] == nil {
			o.families[key] = family{}
		}
		o.families[key][uid], o.places[place] = offspring{e.object, parentUID}, append(o.places[place], key)
	}
	for _, key := range affected {
		if p := o.parentOf(key); p != nil && p.Set == e.set {
			o.judge(p, sightingOf(e))
		}
	}
}

// childrenOf returns the children of every incarnation of a parent, in order of name.
func (o *Observer) childrenOf(p *parent, child *spec.Child) []offspring {
	var all []offspring
	collect := func(key familyKey) {
		for _, c := range o.families[key] {
			all = append(all, c)
		}
	}
	collect(familyKey{child: child, name: p.key})
	for _, uid := range p.uids {
		collect(familyKey{child: child, uid: uid})
	}
	slices.SortFunc(all, func(a, b offspring) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all
}

// orphaned reports whether the parent that the child was made for is gone.
func (c offspring) orphaned(p *parent) bool {
	return p.live == nil || c.parentUID != "" && c.parentUID != p.live.GetUID()
}
