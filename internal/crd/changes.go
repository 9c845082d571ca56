package crd

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/internal/lists"
)

// Change is a difference between two schemas that an existing object may feel.
type Change struct {
	// Path has no positions, and * for any key of a map.
	Path []string
	// Keyword is the schema's, such as required or maximum, or else [Removed]. Before and After are its values in JSON.
	Keyword, Before, After string
	// Values are those that the older schema spelled out for the field, and that the newer may refuse. nil leaves it out.
	Values []any
}

// Removed is the Keyword of a field that the newer schema lacks.
const Removed = "removed"

type node = map[string]any

// Changes leaves out new fields, and validation that only allows more.
func Changes(older, newer *apiextensionsv1.JSONSchemaProps) []Change {
	// Both have been read from JSON.
	before, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(older)
	after, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(newer)
	return changes(nil, before, after)
}

func changes(path []string, before, after node) (found []Change) {
	below := func(key string) []string { return append(slices.Clip(path), key) }
	for _, keyword := range slices.Compact(slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(after)), "default")))) {
		was, now := before[keyword], after[keyword]
		if keyword == "required" {
			for _, key := range missing(now, was) {
				found = append(found, Change{Path: below(key.(string)), Keyword: keyword, Values: []any{nil}})
			}
		} else if !reflect.DeepEqual(was, now) && tightens(keyword, was, now) {
			change := Change{Path: path, Keyword: keyword, Before: asJSON(was), After: asJSON(now)}
			if keyword == "enum" {
				change.Values = missing(was, now)
			} else if was != nil && (keyword == "maximum" || keyword == "minimum") {
				change.Values = []any{was}
			}
			found = append(found, change)
		}
	}
	was, _ := before["properties"].(node)
	now, _ := after["properties"].(node)
	for _, key := range slices.Sorted(maps.Keys(was)) {
		if kept, ok := now[key].(node); ok {
			found = append(found, changes(below(key), was[key].(node), kept)...)
		} else if after["x-kubernetes-preserve-unknown-fields"] != true && after["additionalProperties"] == nil {
			found = append(found, Change{Path: below(key), Keyword: Removed})
		}
	}
	for i, keyword := range []string{"items", "additionalProperties"} {
		was, had := before[keyword].(node)
		if now, has := after[keyword].(node); had && has {
			found = append(found, changes([][]string{path, below("*")}[i], was, now)...)
		}
	}
	return found
}

// tightens reports whether a keyword's new value refuses more than its old one, or changes what is stored.
func tightens(keyword string, was, now any) bool {
	switch {
	case keyword == "enum":
		return was == nil || len(missing(was, now)) > 0
	case keyword == "x-kubernetes-validations":
		return len(missing(rules(now), rules(was))) > 0
	case strings.HasPrefix(keyword, "max"):
		return was == nil || number(now) < number(was)
	case strings.HasPrefix(keyword, "min"):
		return was == nil || number(now) > number(was)
	case keyword == "x-kubernetes-list-type":
		return now != "atomic"
	}
	return slices.Contains(strings.Fields("default type format pattern multipleOf exclusiveMaximum exclusiveMinimum allOf anyOf oneOf not"), keyword)
}

// missing returns the items of one list that another lacks.
func missing(of, in any) []any {
	items, _ := of.([]any)
	others, _ := in.([]any)
	return lists.Without(items, others)
}

func rules(validations any) []any {
	items, _ := validations.([]any)
	return lists.Map(items, func(item any) any { return item.(node)["rule"] })
}

func number(value any) float64 {
	return reflect.ValueOf(value).Convert(reflect.TypeFor[float64]()).Float()
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return strings.TrimPrefix(string(data), "null")
}
