package learn

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/state"
)

// masker hides what is generated. It remembers its answers, since most values recur.
type masker struct {
	prefix string
	words  flat.Words
	known  map[string]value
}

// sharedWords returns the suffixes that the families of two objects have in common, which a random one cannot be.
// Those that the apiserver added to a generateName are random wherever they are quoted.
func (r *reader) sharedWords() flat.Words {
	words, seenIn, suffixes := flat.Words{}, map[string]int{}, map[string][]string{}
	var generated []string
	for n := range r.Objects() {
		if prefix := n.Content.Unstructured().GetGenerateName(); prefix != "" {
			generated = append(generated, "-"+strings.TrimPrefix(n.Name, prefix))
		}
		if n.Parent == state.None || r.pending[n.Parent] == nil {
			continue
		}
		for _, text := range append(slices.Collect(maps.Values(flat.Fields(n.Content))), n.Name) {
			if _, known := suffixes[text]; !known {
				suffixes[text] = flat.Suffixes(text)
			}
			for _, suffix := range suffixes[text] {
				if other, seen := seenIn[suffix]; seen && other != n.Parent {
					words[suffix] = true
				}
				seenIn[suffix] = n.Parent
			}
		}
	}
	for _, suffix := range generated {
		delete(words, suffix)
	}
	return words
}

// mask puts <name> for the parent's name too, so that like objects have like fields.
func (m masker) mask(text, name string) value {
	text = flat.WithoutName(text, name)
	v, ok := m.known[text]
	if !ok {
		v.trace = flat.WithoutIDs(text, m.prefix)
		v.text = flat.WithoutHashes(v.trace, m.words)
		m.known[text] = v
	}
	return v
}

// fieldSets holds the fields of members by their hash. Once masked, those of like objects are equal.
type fieldSets map[uint64]map[string]value

var hashSeed = maphash.MakeSeed()

// share returns equal fields that it was given before, or else these. They must not be changed.
func (sets fieldSets) share(fields map[string]value) map[string]value {
	var hash uint64
	for path, v := range fields {
		hash += maphash.Comparable(hashSeed, [2]string{path, v.trace})
	}
	if sets[hash] == nil || !maps.Equal(sets[hash], fields) {
		sets[hash] = fields
	}
	return sets[hash]
}

// collapse shortens the path of a field that some fields lack, to the outermost part that they lack whole.
func collapse[V comparable](path string, fields map[string]V) string {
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

func hasBelow[V comparable](fields map[string]V, prefix string) bool {
	var none V
	for path, v := range fields {
		if v != none && strings.HasPrefix(path, prefix+flat.Step) {
			return true
		}
	}
	return false
}
