package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const revisionAnnotation = "reconbench/revision"

// delicate matches the paths of fields that name another object or stop the operator. Changing one would be valid,
// and would measure nothing but the operator's way of giving up.
var delicate = regexp.MustCompile(`[a-z0-9](Name|Names|Namespace|Class|Ref|Refs)(\.|$)|\..+\.name$|` +
	`(?i:secret|configmap|selector|\.(refs?|namespace|kind|apiVersion|apiGroup|paused?|suspend(ed)?|enabled?|disabled?)(\.|$))`)

// chooseUpdate makes one field follow the revision. It returns the field's path, or nothing if it had to take an annotation.
func (s *set) chooseUpdate() string {
	fields := slices.DeleteFunc(fieldsOf(s.template, s.resource.schema), func(f field) bool { return delicate.MatchString(f.String()) })
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(a.risk(), b.risk()) })
	for _, f := range fields {
		for _, change := range f.changes() {
			// The later revisions are where a count gets longer, and where text sorts unlike numbers.
			if f.set(change); s.resource.check(s.template, 1, 2, 9, 10, 9999) == nil {
				return f.String()
			}
		}
		f.set(f.value)
	}
	metadata := s.metadata()
	annotations, ok := metadata["annotations"].(map[string]any)
	if !ok {
		annotations = map[string]any{}
	}
	metadata["annotations"], annotations[revisionAnnotation] = annotations, counting("r")
	return ""
}

func (f field) String() string { return strings.Join(f.path, ".") }

// risk ranks a field by how likely a change is to be valid for the schema but nonsense to the operator.
func (f field) risk() int {
	risk := 2 * len(f.path)
	text, isText := f.value.(string)
	switch {
	case len(limitsOf(f.schema).Enum) > 0 || f.schema.Type == "boolean":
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

// changes returns ways for the field to differ from each revision to the next, those nearest to the sample first.
func (f field) changes() []expression {
	key, limits := f.path[len(f.path)-1], limitsOf(f.schema)
	value := f.value
	if value == nil {
		value = f.schema.Default.Object
	}
	if value == nil {
		value = example(key, f.schema, 0)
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
		others = []any{v + step, v - step}
		// The last resort, for a field that may only grow.
		changes = append(changes, expression{"${" + asCEL(v) + " + revision}", func(revision int) any { return v + int64(revision) }})
	case float64:
		others = []any{v + 1, v / 2}
	case string:
		// Another digit keeps the shape of a version, a quantity, a duration or a schedule.
		if i := strings.LastIndexAny(v, digits); i >= 0 {
			others = []any{v[:i] + string("1234567898"[v[i]-'0']) + v[i+1:]}
		} else if len(limits.Enum) == 0 {
			changes = []expression{counting(v)}
		}
	default:
		return nil
	}
	near := alternations(value, others)
	for variant := range max(3, len(limits.Enum)) {
		if f.schema.Type != "" {
			changes = append(changes, alternations(value, []any{example(key, f.schema, variant)})...)
		}
	}
	return append(near, changes...)
}

func alternations(value any, others []any) (changes []expression) {
	for _, other := range others {
		if other != nil && asCEL(other) != asCEL(value) {
			changes = append(changes, alternating(value, other))
		}
	}
	return changes
}
