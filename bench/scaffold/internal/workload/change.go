package workload

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/internal/lists"
)

// change is an update of a set. It makes one field follow a counter.
type change struct {
	name  string
	field field
	// value is the field's expression in the template, and other is what the first update makes of it.
	value string
	other any
	// pick is the mutation, for one that changes a companion in place of a field. Its field has no place in the template.
	pick string
}

func annotationChange() change {
	return change{name: "annotation", field: field{place: []any{"metadata", "annotations", "reconbench/revision"}}, value: "r-${vars.annotationUpdates}"}
}

func (c change) isAnnotation() bool { return len(c.field.path) == 0 }

// counter is never a word that CEL or YAML keeps for itself, as a field's name may be.
func (c change) counter() string { return c.name + "Updates" }

// possibleChanges returns those of its companions, and then the cases' edits, safest first.
func (s *sample) possibleChanges(most int) []change {
	const longestName = 30
	mutable := regexp.MustCompile(s.resource.mutable) // That of a CRD is empty, and matches every field.
	fields := lists.Filter(fieldsOf(s.template, s.resource.schema), func(f field) bool { return f.isFirst() && mutable.MatchString(f.String()) })
	all := s.companionChanges()
	for _, e := range cases.Updates(s.template, s.resource.custom, lists.Map(fields, func(f field) []string { return f.path }), most) {
		f, _ := lists.Find(fields, func(f field) bool { return slices.Equal(f.path, e.Path) })
		name := cmp.Or(identifier(f.key()), "field")
		c := change{name: name[:min(len(name), longestName)], field: f, other: e.Second}
		c.value = "${" + asCEL([]any{e.First, e.Second}) + "[vars." + c.counter() + " % 2]}"
		all = append(all, c)
	}
	return lists.First(all, most)
}

// variants returns copies of the sample, each with the fields of a case that may make it another sort of object.
func (s *sample) variants(most int) []*sample {
	return lists.Map(cases.Choices(s.template, s.resource.custom, most), func(c cases.Case) *sample {
		variant := *s
		variant.template, variant.origin = c.Body(), s
		for _, input := range c.Input() {
			variant.source, variant.fixed = variant.source+", with "+input.Field+": "+input.Value, append(variant.fixed, input.Field)
		}
		return &variant
	})
}
