package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// ConditionKey makes the mapping that holds it conditional.
const ConditionKey = "$if"

// Template is a YAML value with expressions in its scalars. They are filled in after parsing, and what they give is
// never parsed, so no value can change the structure around it.
type Template struct {
	yamlfile.Named
	condition *Program
	items     []*Template
	// A scalar is texts[0], programs[0], texts[1] and so on.
	texts    []string
	programs []*Program
}

// NewTemplate returns a Template that is yet to be compiled, or nil for an absent value.
func NewTemplate(n *yamlfile.Node) *Template {
	if n == nil {
		return nil
	}
	return &Template{Named: yamlfile.Named{Name: n.Key, Node: n}}
}

// Template compiles a value, if there is one.
func (e *Env) Template(t *Template) error {
	if t == nil {
		return nil
	}
	if _, ok := t.Node.Value.(string); ok {
		return e.split(t, t.Node.Text)
	}
	for _, n := range t.Node.Items {
		var err error
		if item := NewTemplate(n); n.Key == ConditionKey {
			t.condition = &Program{Named: item.Named}
			err = e.Conditions(t.condition)
		} else {
			t.items, err = append(t.items, item), e.Template(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Env) split(t *Template, rest string) error {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(rest, "${")
		if !found {
			t.texts = append(t.texts, text.String()+before)
			return nil
		}
		if plain, escaped := strings.CutSuffix(before, "$"); escaped {
			text.WriteString(plain + "${")
			rest = after
			continue
		}
		end := closingBrace(after)
		if end < 0 {
			return t.Node.Errorf("this ${ has no closing }: write $${ for the characters themselves")
		}
		program := &Program{Named: t.Named}
		if err := e.compile(program, after[:end]); err != nil {
			return err
		}
		t.texts, t.programs, rest = append(t.texts, text.String()+before), append(t.programs, program), after[end+1:]
		text.Reset()
	}
}

// closingBrace skips the braces of CEL's own maps and strings.
func closingBrace(source string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// Render returns the value in the types of decoded JSON. A scalar that is one expression has that expression's type.
func (t *Template) Render(s *Scope) (any, error) {
	value, _, err := t.render(s, s.Bytes+maxValueBytes)
	return value, err
}

// render fails once s.Bytes has passed limit.
func (t *Template) render(s *Scope, limit int) (value any, present bool, err error) {
	if s.Bytes += bytesPerValue; s.Bytes > limit {
		return nil, false, t.Node.Errorf("%w", errTooLarge)
	}
	if holds, err := t.condition.Holds(s); err != nil || !holds {
		return nil, false, err
	}
	switch {
	case t.Node.Kind == yamlfile.Mapping:
		entries := make(map[string]any, len(t.items))
		return entries, true, t.renderItems(s, limit, func(key string, item any) { entries[key] = item })
	case t.Node.Kind == yamlfile.List:
		list := []any{}
		err = t.renderItems(s, limit, func(_ string, item any) { list = append(list, item) })
		return list, true, err
	case t.texts == nil:
		return t.Node.Value, true, nil
	case len(t.programs) == 1 && t.texts[0] == "" && t.texts[1] == "":
		value, err = t.programs[0].Eval(s)
	default:
		value, err = t.Text(s)
	}
	return value, true, err
}

func (t *Template) renderItems(s *Scope, limit int, add func(key string, item any)) error {
	for _, item := range t.items {
		value, present, err := item.render(s, limit)
		if err != nil {
			return err
		}
		if present {
			add(item.Name, value)
		}
	}
	return nil
}

// Text renders a scalar as text.
func (t *Template) Text(s *Scope) (string, error) {
	if t.Node.Kind != yamlfile.Scalar {
		return "", t.Node.Errorf("%s must be a single value", t.Name)
	}
	if t.texts == nil {
		return t.Node.Text, nil
	}
	var text strings.Builder
	text.WriteString(t.texts[0])
	for i, program := range t.programs {
		value, err := program.Eval(s)
		if err != nil {
			return "", err
		}
		switch value.(type) {
		case nil, []any, map[string]any:
			return "", t.Node.Errorf("${%s} must give a string, a number, true or false here", program.Source)
		}
		text.WriteString(Format(value))
		text.WriteString(t.texts[i+1])
		if text.Len() > maxValueBytes {
			return "", t.Node.Errorf("%w", errTooLarge)
		}
	}
	for _, literal := range t.texts {
		s.Bytes += len(literal)
	}
	return text.String(), nil
}

// String returns the template as written, on one line.
func (t *Template) String() string {
	if t == nil {
		return ""
	}
	parts := lists.Map(t.items, (*Template).String)
	if t.condition != nil {
		parts = slices.Insert(parts, 0, t.condition.Source)
	}
	return fmt.Sprintf("%s=%q%v", t.Name, t.Node.Text, parts)
}

// Format returns a scalar as text, with no exponent.
func Format(scalar any) string {
	if number, ok := scalar.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(scalar)
}
