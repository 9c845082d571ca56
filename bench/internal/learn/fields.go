package learn

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
)

// step goes before each part of a field's path, since a key may hold dots.
const step = "\x00"

// show writes a path as people do.
func show(path string) string { return strings.TrimPrefix(strings.ReplaceAll(path, step, ""), ".") }

func inStatus(path string) bool { return strings.HasPrefix(path, step+".status") }

// flatten gives each field of an object as text, but for those that the cluster keeps or chooses.
func flatten(object history.Object) map[string]string {
	f := flattener{fields: map[string]string{}, generation: object.Unstructured().GetGeneration()}
	f.mapping("", object)
	return f.fields
}

type flattener struct {
	fields     map[string]string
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
			f.fields[path+step+part] = "<the generation>"
		case key == "observedGeneration":
			f.fields[path+step+part] = "<an earlier generation>"
		default:
			f.add(path+step+part, entry)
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
		return path == step+".metadata"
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
	for i, item := range items {
		key := strconv.Itoa(i)
		if keys != nil {
			key = keys[i]
		}
		f.add(path+step+"["+key+"]", item)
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

var (
	// Names often hold only one end of a UID.
	uid = regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){1,3}(-[0-9a-f]{1,12})?\b|\b([0-9a-f]{1,8}-)?([0-9a-f]{4}-){1,3}[0-9a-f]{12}\b`)
	// A port of the machine's own address is chosen for each trial. That of a Pod or a Service is not.
	address = regexp.MustCompile(`\b(127\.0\.0\.1|localhost):\d+|\b127(\.\d{1,3}){3}\b`)
	digest  = regexp.MustCompile(`\[secret [0-9a-f]+\]`)
	// The second and third forms are in the alphabet of Kubernetes' random names and template hashes.
	hash = regexp.MustCompile(`\[secret [0-9a-f]+\]|\b[0-9a-f]{8,}\b|-[bcdfghjklmnpqrstvwxz2456789]{5,10}\b|^[bcdfghjklmnpqrstvwxz2456789]{8,10}$`)
)

// masker hides what is generated. It remembers its answers, since most values recur.
type masker struct {
	prefix string
	known  map[string]value
}

// mask puts <name> for the parent's name too, so that like objects have like fields.
func (m masker) mask(text, name string) value {
	if len(name) > 2 {
		text = strings.ReplaceAll(text, name, "<name>")
	}
	v, ok := m.known[text]
	if !ok {
		v.trace = text
		if m.prefix != "" {
			v.trace = strings.ReplaceAll(text, m.prefix, "")
		}
		v.trace = address.ReplaceAllString(history.WithoutTimes(uid.ReplaceAllString(v.trace, "<uid>")), "<address>")
		v.text = hash.ReplaceAllStringFunc(v.trace, maskHash)
		m.known[text] = v
	}
	return v
}

func maskHash(found string) string {
	isNumber := strings.Trim(found, "-0123456789") == ""
	switch {
	case digest.MatchString(found), found == "-https", isNumber && found[0] != '-' && len(found) < 16:
		return found
	case found[0] == '-':
		return "-<hash>"
	}
	return "<hash>"
}

// collapse shortens the path of a field that some fields lack, to the outermost part that they lack whole.
func collapse(path string, fields map[string]value) string {
	parts := strings.Split(path, step)
	for n := 2; n < len(parts); n++ {
		prefix := strings.Join(parts[:n], step)
		if last := parts[n-1]; last == ".metadata" || last == ".labels" || last == ".annotations" || last == ".data" {
			continue // Their keys are what people know.
		}
		if !hasBelow(fields, prefix) {
			return prefix
		}
	}
	return path
}

func hasBelow(fields map[string]value, prefix string) bool {
	for path, v := range fields {
		if v != (value{}) && strings.HasPrefix(path, prefix+step) {
			return true
		}
	}
	return false
}
