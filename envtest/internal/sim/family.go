package sim

import (
	"cmp"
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

// control returns a loop that syncs a parent whenever it, a child of it or an orphan that it might adopt changes.
func control[P object](t *tasks, parents mirror[P], sync syncFunc[P], children ...*store) *objectLoop {
	l := reconcile(t, parents, sync)
	childChanged := func(old, now metav1.Object) {
		for _, child := range []metav1.Object{old, now} {
			if child == nil {
				continue
			}
			if ref := metav1.GetControllerOfNoCopy(child); ref != nil && ref.Kind == parents.kind.Kind {
				l.add(cache.NewObjectName(child.GetNamespace(), ref.Name))
			}
		}
		if now == nil || metav1.GetControllerOfNoCopy(now) != nil {
			return
		}
		if old == nil || metav1.GetControllerOfNoCopy(old) != nil || !maps.Equal(old.GetLabels(), now.GetLabels()) {
			wake(l, parents.find(labelKeys(parentPrefix, now)...)...)
		}
	}
	for _, s := range children {
		s.handlers = append(s.handlers, childChanged)
	}
	return l
}

// parent is an object that controls children by a selector.
type parent struct {
	metav1.Object
	store    *store
	selector *metav1.LabelSelector
}

func (s *store) controllerRef(owner metav1.Object) metav1.OwnerReference {
	return *metav1.NewControllerRef(owner, s.kind.GroupVersionKind)
}

func (m mirror[C]) ownedBy(owner metav1.Object) []C {
	return m.find(ownedKey(owner.GetNamespace(), string(owner.GetUID())))
}

// claim releases the children that no longer match the selector, and adopts the orphans that do. admits is a further
// condition, and may be nil.
func (m mirror[C]) claim(ctx context.Context, p parent, admits func(C) bool) error {
	selector, err := metav1.LabelSelectorAsSelector(p.selector)
	if err != nil || p.GetDeletionTimestamp() != nil {
		return err
	}
	matches := func(child C) bool {
		return selector.Matches(labels.Set(child.GetLabels())) && (admits == nil || admits(child))
	}
	for _, child := range without(m.ownedBy(p), matches) {
		if err := m.patch(ctx, child, disown(child, p.GetUID())); err != nil {
			return err
		}
	}
	for _, orphan := range m.find(anchorKey(orphanPrefix, p.GetNamespace(), p.selector)) {
		if orphan.GetDeletionTimestamp() == nil && matches(orphan) {
			if err := m.adopt(ctx, p, orphan); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m mirror[C]) adopt(ctx context.Context, p parent, orphan C) error {
	// The mirror may not show yet that this very parent is being deleted and has orphaned it.
	live, err := p.store.live(ctx, p.GetNamespace(), p.GetName(), p.GetUID())
	if live == nil || live.GetDeletionTimestamp() != nil {
		return cmp.Or(err, errors.New("the parent is being deleted"))
	}
	patch := disown(orphan, p.GetUID())
	patch.OwnerReferences = append(patch.OwnerReferences, p.store.controllerRef(p))
	return m.patch(ctx, orphan, patch)
}
