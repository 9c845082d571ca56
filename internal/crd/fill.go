package crd

import (
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/utils/ptr"
)

// largestFill keeps an absurd minimum length or count from filling the memory.
const largestFill = 1000

// Limits returns what a schema asks of a value.
func Limits(s *structural.Structural) structural.ValueValidation {
	return ptr.Deref(s.ValueValidation, structural.ValueValidation{})
}

// Fill returns a value with all that its schema requires. Different variants give different values where they can.
func Fill(value any, key string, s *structural.Structural, variant int) any {
	if value == nil {
		value = Example(key, s, variant)
	}
	limits := Limits(s)
	switch v := value.(type) {
	case map[string]any:
		required := slices.Clone(limits.Required)
		if len(s.Properties) == 0 {
			for i := len(v); i < count(limits.MinProperties); i++ {
				required = append(required, "key-"+strconv.Itoa(i))
			}
		}
		for name, item := range v {
			v[name] = Fill(item, name, Property(s, name), variant)
		}
		for _, name := range required {
			if entry := Property(s, name); v[name] == nil && entry.Default.Object == nil {
				v[name] = Fill(nil, name, entry, variant)
			}
		}
	case []any:
		v = append(v, make([]any, max(0, count(limits.MinItems)-len(v)))...)
		for i, item := range v {
			v[i] = Fill(item, key, OrAny(s.Items), variant+i)
		}
		return v
	}
	return value
}

func count(minimum *int64) int { return int(min(max(ptr.Deref(minimum, 0), 0), largestFill)) }

// Example invents a value for a field.
func Example(key string, s *structural.Structural, variant int) any {
	limits := Limits(s)
	switch {
	case len(limits.Enum) > 0:
		return limits.Enum[variant%len(limits.Enum)].Object
	case s.Type == "integer" || s.Type == "number" || s.XIntOrString:
		return exampleNumber(limits, s.Type == "number", variant)
	case s.Type == "boolean":
		return variant%2 == 1
	case s.Type == "string":
		return exampleText(key, limits, variant)
	case s.Type == "array":
		return []any{}
	}
	return map[string]any{}
}

func exampleNumber(limits structural.ValueValidation, fractional bool, variant int) any {
	least, most := ptr.Deref(limits.Minimum, math.Inf(-1)), ptr.Deref(limits.Maximum, math.Inf(1))
	step := ptr.Deref(limits.MultipleOf, 1)
	if fractional && limits.MultipleOf == nil && most > least && most-least < 4 {
		step = (most - least) / 4
	}
	first, last := math.Ceil(least/step), math.Floor(most/step)
	if limits.ExclusiveMinimum && first*step == least {
		first++
	}
	if limits.ExclusiveMaximum && last*step == most {
		last--
	}
	start := min(max(1, first), last)
	steps := start + float64(variant)
	if steps > last {
		steps = max(first, start-float64(variant))
	}
	if fractional {
		return steps * step
	}
	return int64(steps * step)
}

// A Go duration is a plain string in a schema, and an operator cannot list objects of which one has a bad one.
var durationKey = regexp.MustCompile(`(?i)(interval|timeout|duration|period|ttl|delay)$`)

// IsDuration reports whether a text field of this name seems to hold one.
func IsDuration(key string) bool { return durationKey.MatchString(key) }

func exampleText(key string, limits structural.ValueValidation, variant int) string {
	digit := strconv.Itoa(1 + variant%9)
	form, known := map[string]string{
		"date-time": "2020-01-0#T00:00:00Z", "datetime": "2020-01-0#T00:00:00Z", "date": "2020-01-0#", "duration": "#m", "byte": "AAA#",
		"uri": "https://example.invalid/#", "hostname": "host#.example.invalid", "email": "user#@example.invalid",
		"ipv4": "127.0.0.#", "ipv6": "::ffff:127.0.0.#", "cidr": "127.0.#.0/24", "uuid": "00000000-0000-4000-8000-00000000000#",
	}[limits.Format]
	if !known {
		form = "example#"
		if IsDuration(key) {
			form = "#m"
		}
	}
	text := strings.Replace(form, "#", digit, 1)
	text = strings.Repeat("a", max(0, count(limits.MinLength)-len(text))) + text
	if limits.MaxLength != nil {
		text = text[max(0, len(text)-count(limits.MaxLength)):]
	}
	if matched, _ := regexp.MatchString(limits.Pattern, text); matched {
		return text
	}
	pattern, err := syntax.Parse(limits.Pattern, syntax.Perl)
	if err != nil {
		return text
	}
	for extra := 0; ; extra++ {
		if text = matching(pattern, variant, extra); len(text) >= count(limits.MinLength) || extra == largestFill {
			return text
		}
	}
}

// matching returns text that matches a pattern, with up to extra more than the least of each repetition.
func matching(re *syntax.Regexp, variant, extra int) string {
	repeat := func(least, most int) string {
		if most < 0 {
			most = largestFill
		}
		return strings.Repeat(matching(re.Sub[0], variant, extra), min(least+extra, most))
	}
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return member([]rune{'a', 'z'}, variant)
	case syntax.OpCharClass:
		return member(re.Rune, variant)
	case syntax.OpAlternate:
		return matching(re.Sub[variant%len(re.Sub)], variant, extra)
	case syntax.OpStar:
		return repeat(0, -1)
	case syntax.OpPlus:
		return repeat(1, -1)
	case syntax.OpQuest:
		return repeat(0, 1)
	case syntax.OpRepeat:
		return repeat(re.Min, re.Max)
	}
	var text strings.Builder
	for _, part := range re.Sub {
		text.WriteString(matching(part, variant, extra))
	}
	return text.String()
}

// member picks a character from pairs of bounds, and prefers a plain one.
func member(bounds []rune, variant int) string {
	var found []rune
	for _, r := range "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		for pair := range slices.Chunk(bounds, 2) {
			if pair[0] <= r && r <= pair[1] {
				found = append(found, r)
			}
		}
	}
	if found = append(found, bounds...); len(found) == 0 {
		return ""
	}
	return string(found[variant%len(found)])
}

// NextDigit changes a text's last digit, if it has one. That keeps the shape of a version, a quantity or a schedule.
func NextDigit(text string) string {
	i := strings.LastIndexAny(text, "0123456789")
	if i < 0 {
		return text
	}
	return text[:i] + string("1234567898"[text[i]-'0']) + text[i+1:]
}
