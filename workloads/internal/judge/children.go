package judge

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// parentKey says whose children these are, by the parent's name or else by its UID. Children are kept under it whether
// or not the parent has been seen, because watches of different kinds keep no order among them.
type parentKey struct {
	child *spec.Child
	name  name
	uid   types.UID
}

// childKey is an object in its role as a child.
type childKey struct {
	child *spec.Child
	uid   types.UID
}

type childObject struct {
	*unstructured.Unstructured
	parentUID types.UID // empty if the child does not say
}

// claimedParents returns the parents that an object names, each with its UID if known, or none if it is no such child.
func (j *Judge) claimedParents(set *spec.Set, child *spec.Child, object *unstructured.Unstructured) map[parentKey]types.UID {
	own := labels.Set(object.GetLabels())
	if !child.Selector.Matches(own) {
		return nil
	}
	claims := map[parentKey]types.UID{}
	by := child.Labels
	if by == (spec.ParentLabels{}) {
		for _, owner := range object.GetOwnerReferences() {
			if owner.Kind == set.Kind.Kind {
				claims[parentKey{child: child, uid: owner.UID}] = owner.UID
			}
		}
		return claims
	}
	uid := types.UID(own[by.UID])
	if parent := own[by.Name]; parent != "" {
		claims[parentKey{child: child, name: j.nameOf(set, cmp.Or(own[by.Namespace], object.GetNamespace()), parent)}] = uid
	} else if uid != "" {
		claims[parentKey{child: child, uid: uid}] = uid
	}
	return claims
}

func (j *Judge) parentOf(key parentKey) *parent {
	if key.uid != "" {
		return j.byUID[key.uid]
	}
	return j.byName[key.name]
}

func (j *Judge) childChanged(set *spec.Set, child *spec.Child, object *unstructured.Unstructured, deleted bool, s observation) {
	self := childKey{child, s.UID}
	affected := j.claims[self]
	for _, key := range affected {
		if delete(j.children[key], s.UID); len(j.children[key]) == 0 {
			delete(j.children, key)
		}
	}
	delete(j.claims, self)
	for key, parentUID := range j.claimedParents(set, child, object) {
		affected = lists.AppendNew(affected, key)
		if deleted {
			continue
		}
		j.children[key], j.claims[self] = lists.With(j.children[key], s.UID, childObject{object, parentUID}), append(j.claims[self], key)
	}
	parents := slices.DeleteFunc(lists.Map(affected, j.parentOf), func(p *parent) bool { return p == nil || p.Set != set })
	slices.SortFunc(parents, inPlanOrder)
	for _, p := range parents {
		j.audit(p, s)
	}
}

// inPlanOrder keeps the order of a map from deciding anything.
func inPlanOrder(a, b *parent) int { return cmp.Compare(a.ID, b.ID) }

// childrenOf returns the children of every incarnation of a parent, in order of name.
func (j *Judge) childrenOf(p *parent, child *spec.Child) []childObject {
	all := slices.Collect(maps.Values(j.children[parentKey{child: child, name: p.key}]))
	for _, uid := range p.uids {
		all = slices.AppendSeq(all, maps.Values(j.children[parentKey{child: child, uid: uid}]))
	}
	slices.SortFunc(all, func(a, b childObject) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all
}

// orphaned reports whether the parent that the child was made for is gone.
func (c childObject) orphaned(p *parent) bool {
	return p.live == nil || c.parentUID != "" && c.parentUID != p.live.GetUID()
}
