// Package flat gives an object's fields as text by their paths, and masks what differs from one trial to the next.
package flat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
)

// Step goes before each part of a field's path, since a key may hold dots.
const Step = "\x00"

// CurrentGeneration stands for an observedGeneration that has caught up.
const CurrentGeneration = "<the generation>"

// Show writes a path as people do.
func Show(path string) string { return strings.TrimPrefix(strings.ReplaceAll(path, Step, ""), ".") }

// InStatus reports whether a path leads into the status.
func InStatus(path string) bool { return strings.HasPrefix(path, Step+".status") }

// Fields gives each field of an object as text, but for those that the cluster keeps or chooses.
func Fields(object history.Object) map[string]string {
	return flatten(object).fields
}

// Changed returns the paths of the fields that differ, and of the lists whose items have only changed places.
func Changed(before, after history.Object) []string {
	var paths []string
	a, b := flatten(before), flatten(after)
	for path := range a.fields {
		if _, kept := b.fields[path]; !kept {
			paths = append(paths, path)
		}
	}
	for path, text := range b.fields {
		if a.fields[path] != text {
			paths = append(paths, path)
		}
	}
	for path, keys := range b.orders {
		if was := a.orders[path]; !slices.Equal(was, keys) && slices.Equal(slices.Sorted(slices.Values(was)), slices.Sorted(slices.Values(keys))) {
			paths = append(paths, path+Step+" (its order)")
		}
	}
	return paths
}

func flatten(object history.Object) flattener {
	f := flattener{fields: map[string]string{}, orders: map[string][]string{}, generation: object.Unstructured().GetGeneration()}
	f.mapping("", object)
	return f
}

type flattener struct {
	fields     map[string]string
	orders     map[string][]string
	generation int64
}

func (f flattener) mapping(path string, entries map[string]any) {
	for key, entry := range entries {
		part := "." + key
		if strings.ContainsAny(key, "./ ") {
			part = "[" + key + "]"
		}
		switch {
		case keptByCluster(path, key):
		case key == "observedGeneration" && entry == any(f.generation):
			f.fields[path+Step+part] = CurrentGeneration
		case key == "observedGeneration":
			f.fields[path+Step+part] = "<an earlier generation>"
		default:
			f.add(path+Step+part, entry)
		}
	}
}

func keptByCluster(path, key string) bool {
	switch key {
	case "resourceVersion", "uid", "creationTimestamp", "nodePort", "healthCheckNodePort", "nodeName", "deployment.kubernetes.io/revision":
		return true
	case "apiVersion", "kind":
		return path == ""
	case "name", "generateName", "namespace", "generation", "deletionTimestamp", "deletionGracePeriodSeconds":
		return path == Step+".metadata"
	}
	return false
}

func (f flattener) add(path string, entry any) {
	switch entry := entry.(type) {
	case nil:
	case map[string]any:
		f.mapping(path, entry)
	case []any:
		f.list(path, entry)
	case string:
		f.fields[path] = entry
		if entry == "" {
			f.fields[path] = `""`
		}
	default:
		f.fields[path] = fmt.Sprint(entry)
	}
}

// list goes by the items' names or types where they have them, so that their order does not matter.
func (f flattener) list(path string, items []any) {
	if len(items) == 0 {
		return
	}
	if _, mappings := items[0].(map[string]any); !mappings {
		f.fields[path] = fmt.Sprint(items)
		return
	}
	keys := itemKeys(items, "name")
	if keys == nil {
		keys = itemKeys(items, "type")
	}
	f.orders[path] = keys
	for i, item := range items {
		key := strconv.Itoa(i)
		if keys != nil {
			key = keys[i]
		}
		f.add(path+Step+"["+key+"]", item)
	}
}

// itemKeys returns a field of each item, or nil unless it tells them apart.
func itemKeys(items []any, field string) []string {
	var keys []string
	for _, item := range items {
		entries, _ := item.(map[string]any)
		key, _ := entries[field].(string)
		if key == "" || slices.Contains(keys, key) {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
}
