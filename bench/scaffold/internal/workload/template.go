package workload

import (
	"encoding/json"
	"strconv"
	"strings"
)

// expression stands in a template, which is otherwise decoded JSON, for a value that follows a counter.
type expression struct {
	before, counter, after string
	at                     func(count int) any
}

func (e expression) following(counter string) expression {
	e.counter = counter
	return e
}

// counting is text that ends in the counter.
func counting(prefix string) expression {
	return expression{before: escape(prefix) + "-${", after: "}", at: func(count int) any { return prefix + "-" + strconv.Itoa(count) }}
}

// naming gives a copy its name, from that of the sample.
type naming func(name string) any

// indexed names a set's objects. The checks see a long name.
func indexed(name string) any {
	e := counting(name).following("index")
	e.at = func(int) any { return name + "-999" }
	return e
}

func alternating(a, b any) expression {
	values := []any{a, b}
	return expression{before: "${" + asCEL(values) + "[", after: " % 2]}", at: func(count int) any { return values[count%2] }}
}

// asCEL cannot fail on what was decoded from JSON, which is CEL too.
func asCEL(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// valueAt returns a copy of a template as it is sent when its counters stand at count.
func valueAt(template any, count int) any {
	return convert(template, func(value any) (any, bool) {
		if e, ok := value.(expression); ok {
			return e.at(count), true
		}
		return nil, false
	})
}

// written returns a copy of a template as a workload file holds it, where the sample's text must stay text.
func written(template any) any {
	return convert(template, func(value any) (any, bool) {
		switch v := value.(type) {
		case expression:
			return v.before + v.counter + v.after, true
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

func clone(template map[string]any) map[string]any {
	return convert(template, func(any) (any, bool) { return nil, false }).(map[string]any)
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
