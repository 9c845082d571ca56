package workload

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// expression stands in a template, which is otherwise decoded JSON, for a value that the workload computes.
type expression struct {
	source string
	at     func(revision int) any
}

// numbered is text that ends in a CEL integer. For the checks, example gives that integer.
func numbered(prefix, cel string, example func(revision int) int) expression {
	return expression{escape(prefix) + "-${" + cel + "}", func(revision int) any { return prefix + "-" + strconv.Itoa(example(revision)) }}
}

func counting(prefix string) expression {
	return numbered(prefix, "revision", func(revision int) int { return revision })
}

// indexed is a name of a set's objects. The checks see a long one.
func indexed(name, cel string) expression { return numbered(name, cel, func(int) int { return 999 }) }

func alternating(a, b any) expression {
	values := []any{a, b}
	return expression{fmt.Sprintf("${%s[revision %% 2]}", asCEL(values)), func(revision int) any { return values[revision%2] }}
}

// asCEL cannot fail on what was decoded from JSON, which is CEL too.
func asCEL(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// valueAt returns a copy of a template as it is sent at a revision.
func valueAt(template any, revision int) any {
	return convert(template, func(value any) (any, bool) {
		if e, ok := value.(expression); ok {
			return e.at(revision), true
		}
		return nil, false
	})
}

// written returns a copy of a template as a workload file holds it, where the sample's text must stay text.
func written(template any) any {
	return convert(template, func(value any) (any, bool) {
		switch v := value.(type) {
		case expression:
			return v.source, true
		case string:
			return escape(v), true
		case map[string]any:
			if hasCondition(v) {
				return "${" + asCEL(v) + "}", true
			}
		}
		return nil, false
	})
}

// hasCondition reports whether a workload would read one of the mapping's keys as its own.
func hasCondition(mapping map[string]any) bool { return mapping["$if"] != nil }

// convert copies a value without its null entries, and with whatever replace has a replacement for replaced.
func convert(value any, replace func(any) (any, bool)) any {
	if replacement, ok := replace(value); ok {
		return replacement
	}
	switch v := value.(type) {
	case map[string]any:
		entries := map[string]any{}
		for key, item := range v {
			if item != nil {
				entries[key] = convert(item, replace)
			}
		}
		return entries
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = convert(item, replace)
		}
		return items
	}
	return value
}

// field is a place in a template for one value.
type field struct {
	path   []string // without the positions in lists
	schema *structural.Structural
	value  any // nil if the template does not have it
	set    func(any)
}

// fieldsOf returns, in a fixed order, the scalars that count towards an object's generation, and those that its
// schema would allow beside them.
func fieldsOf(template map[string]any, schema *structural.Structural) []field {
	return slices.DeleteFunc(field{schema: schema, value: template}.leaves(), func(f field) bool {
		return len(f.path) == 0 || slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, f.path[0])
	})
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
			entry := field{slices.Concat(f.path, []string{key}), schemaOf(f.schema, key), v[key], func(to any) {
				if v[key] = to; to == nil {
					delete(v, key)
				}
			}}
			all = append(all, entry.leaves()...)
		}
	case []any:
		for i, item := range v {
			all = append(all, field{f.path, orAny(f.schema.Items), item, func(to any) { v[i] = to }}.leaves()...)
		}
	case expression:
	default:
		if v != nil || f.schema.Type != "object" && f.schema.Type != "array" {
			return []field{f}
		}
	}
	return all
}

func schemaOf(parent *structural.Structural, key string) *structural.Structural {
	if s, ok := parent.Properties[key]; ok {
		return &s
	}
	if parent.AdditionalProperties != nil {
		return orAny(parent.AdditionalProperties.Structural)
	}
	return orAny(nil)
}

func orAny(s *structural.Structural) *structural.Structural {
	if s == nil {
		return &structural.Structural{}
	}
	return s
}
