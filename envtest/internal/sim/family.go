package sim

import (
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
)

// Index keys let parents and children find each other without a scan. A child with a controller is
// filed under that controller's UID. An orphan is filed under each of its labels, and a parent under
// one label that its selector demands, its anchor.
const orphanPrefix, parentPrefix = "orphan:", "parent:"

func childKeys[T metav1.Object](child T) []string {
	if ref := metav1.GetControllerOfNoCopy(child); ref != nil {
		return []string{ownedKey(child.GetNamespace(), string(ref.UID))}
	}
	return labelKeys(orphanPrefix, child)
}

func ownedKey(namespace, uid string) string { return namespace + "/" + uid }

func labelKeys(prefix string, obj metav1.Object) []string {
	prefix += obj.GetNamespace() + "/"
	keys := []string{prefix}
	for key, value := range obj.GetLabels() {
		keys = append(keys, prefix+key+"="+value)
	}
	return keys
}

// anchorKey takes the label with the longest value, as the likeliest to be a name or an id.
func anchorKey(prefix, namespace string, selector *metav1.LabelSelector) string {
	anchor, longest := "", -1
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if value := selector.MatchLabels[key]; len(value) > longest {
			anchor, longest = key+"="+value, len(value)
		}
	}
	return prefix + namespace + "/" + anchor
}

func parentKey(parent metav1.Object, selector *metav1.LabelSelector) string {
	return anchorKey(parentPrefix, parent.GetNamespace(), selector)
}

// family is a kind of parent and the kind of children it controls by selector.
type family[P, C object] struct {
	cluster               *cluster
	parentKind, childKind kind
	parents               *mirror[P]
	children              *mirror[C]
	admits                func(P, C) bool // a condition beside the selector; may be nil
}

func newFamily[P, C object](c *cluster, parentKind kind, parents *mirror[P], childKind kind, children *mirror[C]) family[P, C] {
	return family[P, C]{cluster: c, parentKind: parentKind, childKind: childKind, parents: parents, children: children}
}

// notify has a parent woken whenever it, a child of it or an orphan it might adopt changes.
func (f family[P, C]) notify(wake func(cache.ObjectName)) {
	f.parents.handle(func(old, now P) { wake(cache.MetaObjectToName(latest(old, now))) })
	f.children.handle(func(old, now C) {
		var absent C
		for _, child := range []C{old, now} {
			if child == absent {
				continue
			}
			if ref := metav1.GetControllerOfNoCopy(child); ref != nil && ref.Kind == f.parentKind.name {
				wake(cache.NewObjectName(child.GetNamespace(), ref.Name))
			}
		}
		if now == absent || metav1.GetControllerOfNoCopy(now) != nil {
			return
		}
		if old == absent || metav1.GetControllerOfNoCopy(old) != nil || !maps.Equal(old.GetLabels(), now.GetLabels()) {
			for _, parent := range f.parents.find(labelKeys(parentPrefix, now)...) {
				wake(cache.MetaObjectToName(parent))
			}
		}
	})
}

func (f family[P, C]) owned(parent P) []C {
	return f.children.find(ownedKey(parent.GetNamespace(), string(parent.GetUID())))
}

// claim releases the children that no longer match the selector, and adopts the orphans that do.
func (f family[P, C]) claim(ctx context.Context, parent P, labelSelector *metav1.LabelSelector) error {
	selector, err := metav1.LabelSelectorAsSelector(labelSelector)
	if err != nil || parent.GetDeletionTimestamp() != nil {
		return err
	}
	matches := func(child C) bool {
		return selector.Matches(labels.Set(child.GetLabels())) && (f.admits == nil || f.admits(parent, child))
	}
	for _, child := range f.owned(parent) {
		if !matches(child) {
			if err := f.cluster.patch(ctx, f.childKind, f.children, child, disown(child, parent.GetUID())); err != nil {
				return err
			}
		}
	}
	for _, orphan := range f.children.find(anchorKey(orphanPrefix, parent.GetNamespace(), labelSelector)) {
		if orphan.GetDeletionTimestamp() == nil && matches(orphan) {
			if err := f.adopt(ctx, parent, orphan); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f family[P, C]) adopt(ctx context.Context, parent P, orphan C) error {
	// The mirror may not show yet that this very parent is being deleted and has orphaned it.
	live, err := f.cluster.meta.Resource(f.parentKind.resource).Namespace(parent.GetNamespace()).Get(ctx, parent.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	if live.UID != parent.GetUID() || live.DeletionTimestamp != nil {
		return errors.New("the parent is being deleted")
	}
	patch := disown(orphan, parent.GetUID())
	patch.OwnerReferences = append(patch.OwnerReferences, f.controllerRef(parent))
	return f.cluster.patch(ctx, f.childKind, f.children, orphan, patch)
}

func (f family[P, C]) controllerRef(parent P) metav1.OwnerReference {
	return *metav1.NewControllerRef(parent, f.parentKind.resource.GroupVersion().WithKind(f.parentKind.name))
}
