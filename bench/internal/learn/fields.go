package learn

import (
	"strings"

	"github.com/reconbench/reconbench/internal/flat"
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
		v.trace = flat.WithoutIDs(v.trace)
		v.text = flat.WithoutHashes(v.trace)
		m.known[text] = v
	}
	return v
}

// collapse shortens the path of a field that some fields lack, to the outermost part that they lack whole.
func collapse(path string, fields map[string]value) string {
	parts := strings.Split(path, flat.Step)
	for n := 2; n < len(parts); n++ {
		prefix := strings.Join(parts[:n], flat.Step)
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
		if v != (value{}) && strings.HasPrefix(path, prefix+flat.Step) {
			return true
		}
	}
	return false
}
