package history

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resources ties requests, which name a resource, to changes, which name a kind.
type Resources map[schema.GroupKind]string

// Add notes the resource of a changed object.
func (r Resources) Add(c *Change) { r[c.GroupKind()] = c.Resource }

// Match reports whether a resource is that of a kind. If no change has recorded it, the usual plurals stand in.
func (r Resources) Match(resource schema.GroupResource, kind schema.GroupKind) bool {
	if resource.Group != kind.Group {
		return false
	}
	if recorded := r[kind]; recorded != "" {
		return resource.Resource == recorded
	}
	name := strings.ToLower(kind.Kind)
	return slices.Contains([]string{name, name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies"}, strings.ReplaceAll(resource.Resource, "-", ""))
}

// KindOf returns the kind of a resource, or nothing if no object of it has changed.
func (r Resources) KindOf(resource schema.GroupResource) string {
	for kind := range r {
		if r.Match(resource, kind) {
			return kind.Kind
		}
	}
	return ""
}

// GroupKind is the object's kind, whatever its version.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// GroupResource is the request's resource, whatever its version.
func (r Request) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Resource}
}
