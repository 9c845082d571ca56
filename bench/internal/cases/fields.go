package cases

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/reconbench/reconbench/internal/crd"
)

// mostFields bounds a schema that holds many Pod templates.
const mostFields = 20_000

// field is a place in a sample's schema.
type field struct {
	path   []string
	schema *structural.Structural
	above  *field
}

func (f *field) key() string { return f.path[len(f.path)-1] }

// fieldsOf returns the fields that a user sets, level by level.
func fieldsOf(schema *structural.Structural) []*field {
	fields := []*field{{schema: schema}}
	for i := 0; i < len(fields) && len(fields) < mostFields; i++ {
		above, s := fields[i], fields[i].schema
		if s.Items != nil {
			s = s.Items
		}
		for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
			if i > 0 || !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key) {
				fields = append(fields, &field{append(slices.Clip(above.path), key), crd.Property(s, key), above})
			}
		}
	}
	fields = slices.DeleteFunc(fields[1:], func(f *field) bool { return slices.Equal(f.path, []string{"spec"}) })
	marks := &structural.Structural{Generic: structural.Generic{Type: "object"}}
	marks.AdditionalProperties = &structural.StructuralOrBool{Structural: &structural.Structural{Generic: structural.Generic{Type: "string"}}}
	return append(fields, &field{path: []string{"metadata", "labels"}, schema: marks}, &field{path: []string{"metadata", "annotations"}, schema: marks})
}

// switches returns the edits that turn on the features which a field is a part of.
func (f *field) switches() (edits []Edit) {
	for above := f.above; above != nil; above = above.above {
		for _, key := range []string{"enabled", "enable"} {
			if path := append(slices.Clip(above.path), key); above.schema.Properties[key].Type == "boolean" && !slices.Equal(path, f.path) {
				edits = append(edits, Edit{Path: path, First: true})
			}
		}
	}
	return edits
}

// index has fields by their last key, in lower case.
type index map[string][]*field

// read returns the fields that some chains of selectors may stand for, likeliest first, and the best one's score. A chain
// gives its weight to the fields whose paths end most like it, and more of it to those near the top.
func (x index) read(chains map[string]float64) (fields []*field, top float64) {
	const least, leastShare = 0.3, 0.1
	scores := map[*field]float64{}
	for _, chain := range slices.Sorted(maps.Keys(chains)) {
		keys := strings.Split(chain, ".")
		var best []*field
		longest := 0
		for _, f := range x[keys[len(keys)-1]] {
			if n := commonEnd(f.path, keys); n > longest {
				best, longest = []*field{f}, n
			} else if n == longest {
				best = append(best, f)
			}
		}
		for i, f := range best {
			// A deep field often has some of the words by chance.
			unmatched := max(1, len(f.path)-longest) * max(1, len(f.path)-2*longest+1)
			if longest > 1 || f.key() != "name" { // mostly the object's own
				scores[f] = max(scores[f], chains[chain]*float64(min(2, longest))/float64(unmatched*(i+1)))
				top = max(top, scores[f])
			}
		}
	}
	maps.DeleteFunc(scores, func(_ *field, score float64) bool { return score < max(least, leastShare*top) })
	return slices.SortedFunc(maps.Keys(scores), func(a, b *field) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), slices.Compare(a.path, b.path))
	}), top
}

// commonEnd counts the last keys that a path has in the same order. A getter may leave out some of its levels.
func commonEnd(path, keys []string) (n int) {
	for _, key := range slices.Backward(path) {
		if n < len(keys) && strings.EqualFold(key, keys[len(keys)-1-n]) {
			n++
		}
	}
	return n
}

func (f *field) isRequired() bool {
	return f.above != nil && slices.Contains(crd.Limits(cmp.Or(f.above.schema.Items, f.above.schema)).Required, f.key())
}
