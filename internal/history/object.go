package history

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is a Kubernetes object, or a part of one, in the types of decoded JSON.
type Object map[string]any

// Unstructured gives access to the object's metadata. It shares the content.
func (o Object) Unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: o}
}

// ChangeOf returns the event for an object that a list or a watch gave.
func ChangeOf(object *unstructured.Unstructured, deleted bool) Event {
	ref := Ref{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()}
	return Event{Change: &Change{Ref: ref, Deleted: deleted, Object: object.Object}}
}

// mergePatch returns the patch from before to after. There is none if a field becomes null, which a patch takes for
// its removal. The libraries for this work on bytes, and would encode and decode each object twice more.
func mergePatch(before, after map[string]any) (patch map[string]any, ok bool) {
	patch = map[string]any{}
	for key := range before {
		if _, kept := after[key]; !kept {
			patch[key] = nil
		}
	}
	for key, value := range after {
		old, existed := before[key]
		if existed && reflect.DeepEqual(old, value) {
			continue
		}
		if entries, isMap := value.(map[string]any); isMap {
			oldEntries, _ := old.(map[string]any)
			if value, ok = mergePatch(oldEntries, entries); !ok {
				return nil, false
			}
		}
		if value == nil {
			return nil, false
		}
		patch[key] = value
	}
	return patch, true
}

// applyPatch leaves before as it is, and shares with it what the patch does not touch.
func applyPatch(before, patch map[string]any) map[string]any {
	after := make(map[string]any, len(before))
	maps.Copy(after, before)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(after, key)
		case map[string]any:
			old, _ := before[key].(map[string]any)
			after[key] = applyPatch(old, value)
		default:
			after[key] = value
		}
	}
	return after
}
