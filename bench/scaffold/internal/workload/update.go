package workload

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

// delicate matches the paths of fields that name another object or stop the operator. Changing one would be valid,
// and would measure nothing but the operator's way of giving up.
var delicate = regexp.MustCompile(`[a-z0-9](Name|Names|Namespace|Class|Ref|Refs)(\.|$)|\..+\.name$|` +
	`(?i:secret|configmap|selector|\.(refs?|namespace|kind|apiVersion|apiGroup|paused?|suspend(ed)?|enabled?|disabled?)(\.|$))`)

// expression is a value that follows a counter: as a workload file has it, and as it is sent.
type expression struct {
	text string
	at   func(count int) any
}

// counting is text that ends in the counter.
func counting(prefix, counter string) expression {
	return expression{escape(prefix) + "-${vars." + counter + "}", func(count int) any { return prefix + "-" + strconv.Itoa(count) }}
}

// alternating goes back and forth between a value and each of some others.
func alternating(value any, others []any, counter string) (all []expression) {
	for _, other := range others {
		if pair := []any{value, other}; other != nil && asCEL(other) != asCEL(value) {
			all = append(all, expression{"${" + asCEL(pair) + "[vars." + counter + " % 2]}", func(count int) any { return pair[count%2] }})
		}
	}
	return all
}

// change makes one field follow a counter, which has the name.
type change struct {
	name  string
	field field
	value expression
	// pick is the mutation, for one that changes a companion in place of a field.
	pick string
	// triedOn names the trial's set for it.
	triedOn string
}

func annotationChange() change {
	return change{name: "annotation", field: field{place: []any{"metadata", "annotations", "reconbench/revision"}}, value: counting("r", "annotation")}
}

func (c change) isAnnotation() bool { return len(c.field.path) == 0 }

func pathsOf(changes []change) []string {
	return lists.Map(changes, func(c change) string { return c.field.String() })
}

// possibleChanges returns at most limit that the schema allows, likeliest first.
func (s *sample) possibleChanges(limit int) (all []change) {
	mutable := regexp.MustCompile(s.resource.mutable) // That of a CRD is empty, and matches every field.
	fields := slices.DeleteFunc(fieldsOf(s.template, s.resource.schema), func(f field) bool {
		return delicate.MatchString(f.String()) || !mutable.MatchString(f.String())
	})
	all = s.companionChanges()
	slices.SortStableFunc(fields, func(a, b field) int { return a.risk() - b.risk() })
	var keys []string
	for _, f := range fields {
		if len(all) >= limit {
			break
		}
		if slices.Contains(keys, f.key()) {
			continue
		}
		// A second step for the first scale, since some operators want an odd one.
		wanted := len(all) + 1 + oneIf(f.isScale() && len(all) == 0)
		for _, value := range f.values() {
			c := change{name: variableOf(f), field: f, value: value}
			if len(all) < wanted && s.allows(c) && (len(all) == 0 || all[len(all)-1].value.text != value.text) {
				all, keys = append(all, c), append(keys, f.key())
			}
		}
	}
	return lists.First(all, limit)
}

// variableOf is never a word that CEL or YAML keeps for itself, as most short ones are.
func variableOf(f field) string {
	name := identifier(f.key())
	name = name[:min(len(name), 30)]
	if len(name) < 3 || name[0] <= '9' || slices.Contains(strings.Fields(
		"break const continue else false for function import let loop namespace null off package return true var void while yes"), name) {
		return "field" + name
	}
	return name
}

// safestChange is for an operator that cannot be asked. Many refuse to scale down, and few a new image.
func (s *sample) safestChange() []change {
	if len(s.companions) > 0 {
		return s.companionChanges()
	}
	all := s.possibleChanges(3)
	if i := slices.IndexFunc(all, func(c change) bool { return c.field.isRelease() && c.field.value != nil }); i >= 0 {
		return all[i : i+1]
	}
	return lists.First(all, 1)
}

// risk ranks a field by how likely a change is to be valid for the schema but nonsense to the operator.
func (f field) risk() int {
	risk := 2 * len(f.path)
	text, isText := f.value.(string)
	switch {
	case f.isScale() && f.value != nil:
		return risk - 100
	case f.isRelease() && f.value != nil:
		return risk - 50
	case (f.isScale() || f.isRelease()) && len(f.path) == 2:
		return risk + 90
	case len(crd.Limits(f.schema).Enum) > 0 || f.schema.Type == "boolean":
		risk += 100
	case isText && !strings.ContainsAny(text, digits), f.value == nil && f.schema.Type == "string":
		risk += 200
	case isText:
		risk++
	}
	if f.value == nil {
		risk += 1000
	}
	return risk
}

const digits = "0123456789"

// values returns ways for the field to differ from each count to the next, those nearest to the sample first.
func (f field) values() []expression {
	key, counter, limits := f.key(), variableOf(f), crd.Limits(f.schema)
	value := f.value
	if value == nil {
		value = f.schema.Default.Object
	}
	if value == nil {
		value = crd.Example(key, f.schema, 0)
	}
	var changes []expression
	var others []any
	switch v := value.(type) {
	case bool:
		others = []any{!v}
	case int64:
		step := int64(1)
		if limits.MultipleOf != nil {
			step = int64(*limits.MultipleOf)
		}
		others = []any{v + step, v + 2*step, v - step}
		// The last resort, for a field that may only grow.
		changes = append(changes, expression{"${" + asCEL(v) + " + vars." + counter + "}", func(count int) any { return v + int64(count) }})
	case float64:
		others = []any{v + 1, v / 2}
	case string:
		if next := crd.NextDigit(v); next != v {
			others = []any{next}
		} else if len(limits.Enum) == 0 {
			changes = []expression{counting(v, counter)}
		}
	default:
		return nil
	}
	for variant := range max(3, len(limits.Enum)) {
		if f.schema.Type != "" {
			changes = append(changes, alternating(value, []any{crd.Example(key, f.schema, variant)}, counter)...)
		}
	}
	return append(alternating(value, others, counter), changes...)
}
