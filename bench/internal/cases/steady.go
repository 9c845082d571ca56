package cases

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// generatorOf is for an object that is in no plan yet. One of a built-in kind has no schema.
func generatorOf(body map[string]any, schema *crd.Schema) *sampleGenerator {
	if schema == nil {
		schema, _ = crd.Compile(&apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)})
	}
	name, _ := valueAt(body, []string{"metadata", "name"}).(string)
	g, _ := NewGenerator([]*Sample{{object: &Object{Create: workloads.Op{Name: name}}, body: body, schema: schema}}, nil, nil, 0) // The built-in values parse.
	return g.samples[0]
}

// Body is the object as the case creates it, under the sample's own name.
func (c Case) Body() map[string]any {
	first, _, _, _ := c.states(c.Sample.object.Create.Name)
	return first
}

// Choices returns cases that may make another sort of object of one: each flips a switch or takes another value of an
// enum, from the top down.
func Choices(body map[string]any, schema *crd.Schema, most int) (all []Case) {
	g := generatorOf(body, schema)
	for _, f := range g.fields {
		// The choices within Kubernetes' own types are passed on whole.
		isKnown := slices.ContainsFunc(f.path, func(key string) bool { return g.realistic.of(key) != nil })
		if isKnown || f.schema.Type != "boolean" && len(crd.Limits(f.schema).Enum) == 0 {
			continue
		}
		usual := cmp.Or[any](valueAt(body, f.path), f.schema.Default.Object, false)
		for _, value := range g.madeUp(f.key(), f.schema, nil) {
			if c := g.with(append(f.switches(), Edit{Path: f.path, First: value})); len(all) < most && !reflect.DeepEqual(value, usual) && g.schema.Check(c.Body()) == nil {
				all = append(all, c)
			}
		}
	}
	return all
}

// delicate matches the paths of fields that name another object or stop the operator. Changing one would be valid,
// and would measure nothing but the operator's way of giving up.
var delicate = regexp.MustCompile(`[a-z0-9](Name|Names|Namespace|Class|Ref|Refs)(\.|$)|\..+\.name$|` +
	`(?i:secret|configmap|selector|\.(refs?|namespace|kind|apiVersion|apiGroup|paused?|suspend(ed)?|enabled?|disabled?)(\.|$))`)

// Updates returns edits of some scalar fields that a steady workload can make back and forth, safest first. First is
// the value that the object has, if it has one. Of fields with one name, it takes one.
func Updates(body map[string]any, schema *crd.Schema, paths [][]string, most int) (edits []Edit) {
	g := generatorOf(body, schema)
	fields := lists.Map(paths, func(path []string) *field { return &field{path: path, schema: g.schema.Structural} })
	slices.SortStableFunc(fields, func(a, b *field) int { return g.risk(a) - g.risk(b) })
	for _, f := range fields {
		isLike := func(e Edit) bool { return e.Path[len(e.Path)-1] == f.key() }
		if len(edits) < most && !delicate.MatchString(strings.Join(f.path, ".")) && !slices.ContainsFunc(edits, isLike) {
			edits = append(edits, g.backAndForth(f)...)
		}
	}
	return lists.First(edits, most)
}

// risk puts an image before a size, since many operators refuse to scale down, and what the object lacks last.
func (g *sampleGenerator) risk(f *field) int {
	given, risk := valueAt(g.body, f.path), len(f.path)
	switch _, isText := given.(string); {
	case f.key() == "image", isText && (f.key() == "version" || f.key() == "tag"):
		risk -= 40
	case crd.IsScale(f.key()) && !isText:
		risk -= 20
	case !strings.ContainsAny(fmt.Sprint(given), "0123456789"): // Another word is more often nonsense than another number.
		risk += 40
	}
	if given == nil {
		risk += 50
	}
	return risk
}

// backAndForth takes the nearest value that the schema allows. A size gets two, since some operators want an odd one.
func (g *sampleGenerator) backAndForth(f *field) (edits []Edit) {
	s, given := f.schema, valueAt(g.body, f.path)
	for _, key := range f.path {
		s = crd.Property(cmp.Or(s.Items, s), key)
	}
	first := cmp.Or(given, s.Default.Object, g.whole(f.key(), s, 0, 0))
	values := slices.Concat(g.madeUp(f.key(), s, given), g.realistic.of(f.key()))
	switch near := first.(type) {
	case int64:
		values = slices.Insert(values, 0, any(near+1), any(near+2))
	case string:
		values = slices.Insert(values, 0, any(crd.NextDigit(near)))
	}
	for _, value := range values {
		e := Edit{Path: f.path, First: first, Second: value}
		there, back, _, _ := g.with([]Edit{e}).states(g.object.Create.Name)
		if value != "" && reflect.TypeOf(value) == reflect.TypeOf(first) && !reflect.DeepEqual(value, first) && g.schema.Check(there, back, there) == nil {
			if edits = append(edits, e); len(edits) == 2 || !crd.IsScale(f.key()) {
				break
			}
		}
	}
	return edits
}
