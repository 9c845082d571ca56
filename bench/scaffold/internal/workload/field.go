package workload

import (
	"maps"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

// field is a place in a template for one value.
type field struct {
	path   []string // without the positions in lists
	schema *structural.Structural
	value  any   // nil if the template does not have it
	place  []any // the keys and the positions
}

func (f field) String() string { return strings.Join(f.path, ".") }

func (f field) key() string { return f.path[len(f.path)-1] }

// end is the last two keys in lower case, which is enough to tell what a field refers to.
func (f field) end() string {
	return strings.ToLower(strings.Join(f.path[max(0, len(f.path)-2):], "."))
}

// isMark reports whether the field is a label or an annotation.
func (f field) isMark() bool { return len(f.path) >= 3 && f.path[len(f.path)-3] == "metadata" }

// isScale reports whether the field seems to count Pods.
func (f field) isScale() bool {
	_, isWhole := f.value.(int64)
	return (isWhole || f.schema.Type == "integer") && crd.IsScale(f.key())
}

// isFirst reports whether an edit of the field's path would reach it: in a list, that goes through the first item.
func (f field) isFirst() bool {
	_, isItem := f.place[len(f.place)-1].(int)
	return !isItem && !slices.ContainsFunc(f.place, func(at any) bool { i, _ := at.(int); return i > 0 })
}

// isSpec reports whether the field counts towards the object's generation.
func (f field) isSpec() bool {
	return len(f.path) > 0 && !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, f.path[0])
}

// fieldsOf returns, in a fixed order, the scalars of an object's spec, and those that its schema would allow beside them.
func fieldsOf(template map[string]any, schema *structural.Structural) []field {
	return lists.Filter(leavesOf(template, schema), field.isSpec)
}

// leavesOf returns all the scalars of an object. The schema may be nil.
func leavesOf(object map[string]any, schema *structural.Structural) []field {
	return field{schema: crd.OrAny(schema), value: object}.leaves()
}

func (f field) leaves() (all []field) {
	switch v := f.value.(type) {
	case map[string]any:
		if hasCondition(v) {
			return nil
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(v)), maps.Keys(f.schema.Properties))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			entry := field{slices.Concat(f.path, []string{key}), crd.Property(f.schema, key), v[key], slices.Concat(f.place, []any{key})}
			all = append(all, entry.leaves()...)
		}
	case []any:
		for i, item := range v {
			all = append(all, field{f.path, crd.OrAny(f.schema.Items), item, slices.Concat(f.place, []any{i})}.leaves()...)
		}
	default:
		if v != nil || f.schema.Type != "object" && f.schema.Type != "array" {
			return []field{f}
		}
	}
	return all
}
