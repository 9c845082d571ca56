package workload

import (
	"encoding/json"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

// asCEL cannot fail on what was decoded from JSON, which is CEL too.
func asCEL(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// hasCondition reports whether a workload would read one of the mapping's keys as its own.
func hasCondition(mapping map[string]any) bool { return mapping["$if"] != nil }

// clone copies decoded JSON without its null entries.
func clone(object map[string]any) map[string]any { return copyJSON(object, false).(map[string]any) }

// written returns a copy as a workload file holds it, where the sample's text must stay text.
func written(value any) any { return copyJSON(value, true) }

func copyJSON(value any, escaped bool) any {
	switch v := value.(type) {
	case string:
		if escaped {
			return escape(v)
		}
	case map[string]any:
		if escaped && hasCondition(v) {
			return "${" + asCEL(v) + "}"
		}
		entries := map[string]any{}
		for key, item := range v {
			if item != nil {
				entries[key] = copyJSON(item, escaped)
			}
		}
		return entries
	case []any:
		return lists.Map(v, func(item any) any { return copyJSON(item, escaped) })
	}
	return value
}

// put sets the value at a place, which is keys and positions. It makes the mappings that are missing on the way.
func put(in any, place []any, value any) any {
	if len(place) == 0 {
		return value
	}
	if i, isPosition := place[0].(int); isPosition {
		list := in.([]any)
		list[i] = put(list[i], place[1:], value)
		return list
	}
	mapping, ok := in.(map[string]any)
	if !ok {
		mapping = map[string]any{}
	}
	key := place[0].(string)
	mapping[key] = put(mapping[key], place[1:], value)
	return mapping
}
