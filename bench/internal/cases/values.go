package cases

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

//go:embed values.yaml
var realisticValues []byte

// realistic has values by the end of a field's name.
type realistic map[string][]any

func readRealistic() (realistic, error) {
	var table map[string]any
	err := yaml.Unmarshal(realisticValues, &table)
	values := realistic{}
	for end, list := range table {
		values[end], _ = list.([]any)
	}
	return values, err
}

func (r realistic) of(key string) []any {
	for key = strings.ToLower(key); key != ""; key = key[1:] {
		if values := r[key]; values != nil {
			return values
		}
	}
	return nil
}

const (
	// mostPods keeps a case from filling the cluster.
	mostPods = 5
	// manyEntries is enough for Go to walk a map in another order nearly every time.
	manyEntries = 20
	// mostConstants is how many of the source's a field gets.
	mostConstants = 4
)

// values returns candidates for a field, best first. The schema may refuse some.
func (g *sampleGenerator) values(f *field, constants []any) []any {
	values := lists.Map(g.examples, func(example map[string]any) any { return valueAt(example, f.path) })
	values = slices.DeleteFunc(values, func(v any) bool { return v == nil })
	fromSource := g.fromConstants(f, constants)
	values = slices.Concat(lists.First(values, 1), lists.First(fromSource, 1), g.realistic.of(f.key()), fromSource, values, g.madeUp(f.key(), f.schema, valueAt(g.body, f.path)))
	if f.schema.Type == "object" || f.schema.Type == "array" || isConfig(f) {
		values = slices.Concat(fromSource, values) // Nothing else would have those keys or items.
	}
	return slices.DeleteFunc(values, func(v any) bool {
		count, isNumber := v.(int64)
		return isNumber && count > mostPods && crd.IsScale(f.key())
	})
}

func (g *sampleGenerator) fromConstants(f *field, constants []any) (values []any) {
	var words []any
	var settings string
	for _, constant := range constants {
		text, isText := constant.(string)
		switch number, _ := constant.(int64); {
		case len(values)+len(words) >= mostConstants:
		case !isText && f.schema.Type == "integer":
			values = append(values, number+1, number)
		case !isText || len(crd.Limits(f.schema).Enum) > 0 || kindNamedBy(f.path) != "":
		case f.schema.AdditionalProperties != nil && crd.IsMark(text):
			values = append(values, map[string]any{text: "true"}, map[string]any{text: "1"})
		case strings.Contains(text, "/"):
		case isConfig(f):
			settings += text + " = made-up\n"
			values = append(values, settings)
		case f.schema.Type == "string":
			values = append(values, text)
		case f.schema.Type == "array" && crd.OrAny(f.schema.Items).Type == "string":
			words = append(words, text)
		}
	}
	if words != nil {
		return []any{words, words[:1]}
	}
	return values
}

// isConfig reports whether a field holds the text of a configuration file.
func isConfig(f *field) bool {
	return f.schema.Type == "string" && strings.HasSuffix(strings.ToLower(f.key()), "config")
}

// madeUp returns values from the schema alone, and those near the one that the sample has.
func (g *sampleGenerator) madeUp(key string, s *structural.Structural, given any) (values []any) {
	text, _ := given.(string)
	switch enum := crd.Limits(s).Enum; {
	case len(enum) > 0:
		return lists.Map(enum, func(choice structural.JSON) any { return choice.Object })
	case s.Type == "boolean":
		return []any{s.Default.Object != true, s.Default.Object == true}
	case s.Type == "integer" || s.XIntOrString:
		return []any{crd.Example(key, s, 2), crd.Example(key, s, 1), int64(0), crd.Example(key, s, 0), crd.Example(key, s, 4)}
	case s.Type == "array":
		return []any{[]any{g.whole(key, crd.OrAny(s.Items), 0, 2)}, []any{g.whole(key, crd.OrAny(s.Items), 1, 2)}, []any{g.whole(key, crd.OrAny(s.Items), 0, 0)}, []any{}}
	case s.AdditionalProperties != nil:
		many := map[string]any{}
		for i := range manyEntries {
			many[fmt.Sprint("key", i)] = g.whole(key, crd.Property(s, ""), i%2, 1)
		}
		return []any{many, map[string]any{"key0": many["key1"]}}
	case strings.ContainsAny(text, "0123456789"):
		values = []any{crd.NextDigit(text), crd.NextDigit(crd.NextDigit(text))}
	}
	return append(values, g.whole(key, s, 0, 2), g.whole(key, s, 1, 2), g.whole(key, s, 0, 1), g.whole(key, s, 0, 0))
}

// whole makes up a value that has the fields of some levels below it too.
func (g *sampleGenerator) whole(key string, s *structural.Structural, variant, levels int) any {
	// Types with more fields are Kubernetes' own, and made-up values for all of those contradict each other.
	const mostProperties = 8
	known := slices.DeleteFunc(slices.Clone(g.realistic.of(key)), func(v any) bool { return typeOf(v) != s.Type && !s.XIntOrString })
	switch {
	case len(known) > 0 && len(crd.Limits(s).Enum) == 0:
		return known[variant%len(known)]
	case s.Type == "boolean":
		return variant == 0
	case s.Type == "array" && levels > 0:
		return []any{g.whole(key, crd.OrAny(s.Items), variant, levels-1)}
	case len(s.Properties) == 0 || len(s.Properties) > mostProperties || levels == 0:
		return crd.Fill(nil, key, s, variant)
	}
	entries := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if entry := crd.Property(s, name); levels > 1 || entry.Type != "object" && entry.Type != "array" {
			entries[name] = g.whole(name, entry, variant, levels-1)
		}
	}
	return entries
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case int64:
		return "integer"
	}
	return "string"
}
