package spec

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// These functions turn a spec back into what a file holds.

type node = yamlfile.Node

func scalar[T string | bool | int64 | float64](key string, value T) *node {
	return &node{Kind: yamlfile.Scalar, Key: key, Text: expr.Format(value), Value: value}
}

// optional is nil for a zero value.
func optional[T string | bool | int64 | float64](key string, value T) *node {
	var zero T
	if value == zero {
		return nil
	}
	return scalar(key, value)
}

func optionalDuration(key string, d time.Duration) *node {
	if d == 0 {
		return nil
	}
	return scalar(key, d.String())
}

// mapping leaves out the entries that are nil.
func mapping(key string, entries ...*node) *node {
	return &node{Kind: yamlfile.Mapping, Key: key, Items: slices.DeleteFunc(entries, func(n *node) bool { return n == nil })}
}

func listOf[T any](key string, values []T, convert func(T) *node) *node {
	list := &node{Kind: yamlfile.List, Key: key}
	for _, value := range values {
		list.Items = append(list.Items, convert(value))
	}
	return list
}

// Escape keeps text from being read as a template.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func (s *Spec) node(crds *node) *node {
	params := mapping("params")
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		param := &node{Kind: yamlfile.Scalar, Key: name, Text: s.Params[name], Value: s.Values[name]}
		if _, isFloat := param.Value.(float64); isFloat && !strings.Contains(param.Text, ".") {
			param.Text += ".0"
		}
		param.Tagged = unquoted(param).Value != param.Value
		params.Items = append(params.Items, param)
	}
	objects := listOf("objects", s.Sets, (*Set).node)
	objects.Kind = yamlfile.Mapping
	seed := &node{Kind: yamlfile.Scalar, Key: "seed", Text: strconv.FormatUint(s.Seed, 10), Value: s.Seed}
	var linger, failOn *node
	if len(s.FailOn) > 0 {
		failOn = listOf("failOn", s.FailOn, func(name string) *node { return scalar("", name) })
	}
	if s.Linger != nil {
		linger = scalar("linger", s.Linger.String())
	}
	return mapping("", scalar("format", int64(format)), scalar("name", Escape(s.Name)), seed, optional("question", Escape(s.Question)),
		params, listOf("namespaces", s.Namespaces, func(name string) *node { return scalar("", name) }),
		optionalDuration("quietTimeout", s.QuietTimeout), linger, failOn, crds, objects, listOf("phases", s.Phases, phaseNode))
}

// node spells out an inferred rule, which may have come from a subject's CRDs.
func (s *Set) node() *node {
	if s.fallback == nil || len(s.Rules) == 0 {
		return s.Node
	}
	others := slices.DeleteFunc(slices.Clone(s.Node.Items), func(n *node) bool { return n.Key == "rules" })
	return mapping(s.Name, append(others, mapping("rules", scalar(s.fallback.Expected, s.fallback.Check.Source)))...)
}

func phaseNode(p Phase) *node {
	return mapping("", scalar("name", p.Name), optionalDuration("timeout", p.Timeout), listOf("entries", p.Entries, entryNode))
}

// entryNode gives all that is set, so that an entry that mixes two sorts is refused when it is read.
func entryNode(e Entry) *node {
	keys := []*node{scalar("at", e.At.String()), optional("settle", e.Settle)}
	if op := e.Op; op != nil {
		keys = append(keys, scalar(op.Verb, op.Set), optional("namespace", op.Namespace), scalar("name", op.Name),
			optional("mutation", op.Mutation), optional("child", op.Child), optional("as", op.Kind))
		if op.Effect != nil {
			keys = append(keys, scalar("effect", *op.Effect))
		}
		keys = append(keys, optional("body", op.Body))
	}
	if e.Fault != nil {
		keys = append(keys, actionNode(*e.Fault), optional("resource", e.Fault.Resource), triggerNode(e.Fault.When))
	}
	if e.Expect != nil {
		keys = append(keys, expectNode(*e.Expect))
	}
	if e.Op == nil && e.Fault == nil && e.Expect == nil && !e.Settle {
		keys = append(keys, scalar("wait", true))
	}
	return mapping("", append(keys, optional("meanwhile", e.Meanwhile))...)
}

func actionNode(f fault.Fault) *node {
	switch f.Kind {
	case fault.SlowPods:
		var selector string
		if f.Pods.Selector != nil {
			selector = f.Pods.Selector.String()
		}
		return mapping("pods", optional("selector", selector), optionalDuration("delay", f.Pods.Delay), optional("never", f.Pods.Never),
			optional("fail", f.Pods.Fail), optional("exitCode", int64(f.Pods.ExitCode)))
	case fault.DisturbAPI:
		return mapping("api", optionalDuration("latency", f.API.Latency), optionalDuration("watchDelay", f.API.WatchDelay),
			optional("conflicts", f.API.Conflicts), optional("throttles", f.API.Throttles), optional("errors", f.API.Errors))
	}
	action, key, _ := strings.Cut(string(f.Kind), "-")
	return scalar(key, action)
}

func triggerNode(t fault.Trigger) *node {
	if !t.OnRequest() {
		return nil
	}
	return mapping("when", optional("verb", t.Verb), scalar("resource", t.Resource), optional("name", t.Name), optional("skip", int64(t.Skip)), optional("stored", t.Stored))
}
