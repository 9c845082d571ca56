package spec

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

// identifier is a name that expressions use after a dot.
var identifier = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]{0,62}$`)

func (l *loader) checkIdentifier(entry *yamlfile.Named) {
	if !identifier.MatchString(entry.Name) {
		l.failf(entry.Node, "the name %.80q must be a letter and then letters, digits or _, because expressions use it", entry.Name)
	}
}

// readParams takes the defaults and applies the overrides, each read as the type of its default.
func (l *loader) readParams(n *yamlfile.Node, overrides map[string]string) {
	var defaults []*yamlfile.Named
	if !l.check(n.Decode(&defaults)) {
		return
	}
	for _, entry := range defaults {
		l.checkIdentifier(entry)
		if entry.Node.Kind != yamlfile.Scalar {
			l.failf(entry.Node, "the parameter %s must be a single value", entry.Name)
		}
		l.Values[entry.Name] = unquoted(entry.Node).Value
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if l.Values[name] == nil {
			l.check(yamlfile.Unknown("parameter", name, slices.Collect(maps.Keys(l.Values))))
		}
		value, want := override(l.Values[name], overrides[name])
		if value == nil {
			l.check(fmt.Errorf("the parameter %s must be %s, not %.80q", name, want, overrides[name]))
		}
		l.Values[name] = value
	}
}

func override(initial any, text string) (value any, want string) {
	switch initial.(type) {
	case string:
		return text, ""
	case bool:
		if text == "true" || text == "false" {
			value = text == "true"
		}
		return value, "true or false"
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, "a finite number"
	}
	if _, whole := initial.(int64); whole && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return int64(number), ""
	}
	return number, ""
}

// unquoted reads "30" as 30 and "true" as true. Text that would lose something, such as "1.10" or "007", stays text,
// as does any that is tagged !!str.
func unquoted(n *yamlfile.Node) *yamlfile.Node {
	if _, isText := n.Value.(string); !isText || n.Tagged {
		return n
	}
	typed := *n
	for _, like := range []any{false, int64(0), 0.0} {
		value, _ := override(like, n.Text)
		_, isFloat := value.(float64)
		if value != nil && (expr.Format(value) == n.Text || isFloat && expr.Format(value)+".0" == n.Text) {
			typed.Value = value
			break
		}
	}
	return &typed
}
