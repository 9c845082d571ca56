package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	namingField = regexp.MustCompile(`^(apiVersion|kind|type|caBundle|(name|namespace|path|finalizer)s?)$|(Name|Namespace|Path|Dir)s?$`)
	nameOrPath  = regexp.MustCompile(`^[\w./=+-]*$`)
)

// Rewrite passes each text of decoded JSON to edit, with the name of the field, variable or flag that it is the value of.
// It leaves names, labels, keys and paths alone, goes in a fixed order, and copies only the parts that change.
func Rewrite(name string, value any, edit func(name, text string) string) (rewritten any, changed bool) {
	rewritten = value
	switch value := value.(type) {
	case string:
		if text := edit(name, value); text != value && !identifies(name, value) {
			return text, true
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if item, edited := Rewrite(nameOf(name, value, key), value[key], edit); edited {
				if !changed {
					rewritten, changed = maps.Clone(value), true
				}
				rewritten.(map[string]any)[key] = item
			}
		}
	case []any:
		words := []string{name} // which may be the flag that ends a container's command
		listName := name
		if strings.HasPrefix(name, "-") {
			listName = ""
		}
		for i, item := range value {
			word, _ := item.(string)
			words = append(words, word)
			flag, text := Argument(words, i+1)
			if word != "" {
				item = text
			}
			if item, edited := Rewrite(cmp.Or(flag, listName), item, edit); edited {
				if !changed {
					rewritten, changed = slices.Clone(value), true
				}
				if hidden, isText := item.(string); isText {
					item = strings.TrimSuffix(word, text) + hidden
				}
				rewritten.([]any)[i] = item
			}
		}
	}
	return rewritten, changed
}

// nameOf says what an entry of a mapping is the value of.
func nameOf(outer string, mapping map[string]any, key string) string {
	switch command, _ := mapping["command"].([]any); {
	case key == "args" && len(command) > 0 && strings.HasPrefix(fmt.Sprint(command[len(command)-1]), "-"):
		return fmt.Sprint(command[len(command)-1])
	case slices.Contains([]string{"data", "stringData", "params", "vars", "set"}, outer):
		return "[" + key + "]" // The user chose the key, so it is no field that identifies.
	case key == "value": // of a variable, of a JSON patch, or of a field that may also have a valueFrom
		name, _ := mapping["name"].(string)
		pointer, _ := mapping["path"].(string)
		return path.Base(cmp.Or(name, pointer, outer))
	case key == "key" && (mapping["name"] != nil || mapping["path"] != nil || mapping["operator"] != nil || mapping["effect"] != nil):
		return "keyName" // It refers to the key of a Secret, a label or a taint.
	case endsIn(outer, "labels", "Labels", "selector", "Selector"):
		return "labelName"
	case endsIn(outer, "passwords", "Passwords", "tokens", "Tokens"):
		return outer
	}
	return key
}

func endsIn(name string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(name, end) })
}

// identifies reports whether a field holds a name, a key or a path. Objects and their fields are found by those.
func identifies(field, text string) bool {
	return namingField.MatchString(field) && nameOrPath.MatchString(text)
}

// IsSecret reports whether an object is a Kubernetes Secret.
func IsSecret(object map[string]any) bool {
	return object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

// Data returns the values of a Secret's field data or stringData, decoded.
func Data(object map[string]any, field string) map[string]string {
	values, _ := object[field].(map[string]any)
	plain := make(map[string]string, len(values))
	for key, value := range values {
		plain[key] = fmt.Sprint(value)
		if decoded, err := base64.StdEncoding.DecodeString(plain[key]); field == "data" && err == nil {
			plain[key] = string(decoded)
		}
	}
	return plain
}
