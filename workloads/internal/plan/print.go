package plan

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Print writes the plan as text, one entry a line.
func (p *Plan) Print(to io.Writer) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "workload %s\nseed %d\n", p.Spec.Name, p.Seed)
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Params)) {
		fmt.Fprintf(w, "param %s %q\n", name, p.Spec.Params[name])
	}
	fmt.Fprintf(w, "namespaces %s\n", strings.Join(p.Namespaces, " "))
	for _, crd := range p.Spec.CRDs {
		fmt.Fprintf(w, "crd %s\n", crd.Name)
	}
	fmt.Fprintf(w, "rules %s\n", digestRules(p.Spec.Sets))
	if p.Spec.QuietTimeout > 0 {
		fmt.Fprintf(w, "quiet time-out %s\n", p.Spec.QuietTimeout)
	}
	if p.Spec.Linger != nil {
		fmt.Fprintf(w, "linger %s\n", *p.Spec.Linger)
	}
	if len(p.Spec.FailOn) > 0 {
		fmt.Fprintf(w, "fail on %s\n", strings.Join(p.Spec.FailOn, " "))
	}
	for _, phase := range p.Phases {
		fmt.Fprintf(w, "\nphase %s (at least %s, time-out %s)\n", phase.Name, phase.Duration.Round(time.Millisecond), phase.Timeout)
		for _, entry := range phase.Entries {
			fmt.Fprintf(w, "%4d.%06ds  %s\n", entry.At/time.Second, entry.At%time.Second/time.Microsecond, entry)
		}
	}
	return w.Flush()
}

func (e Entry) String() string {
	switch {
	case e.Settle:
		return "settle"
	case e.Fault != nil && !e.Meanwhile:
		return "fault: " + e.Fault.String()
	case e.Fault != nil:
		return "fault, meanwhile: " + e.Fault.String()
	case e.Expect != nil:
		return "expect: " + e.Expect.String()
	case e.Op == nil:
		return "end of wait"
	}
	op := e.Op
	words := []string{op.Kind, op.Object.Namespace + "/" + op.Object.Name}
	if own := op.defaultKind(); own != op.Kind {
		words = append(words, "("+own+")")
	}
	if !op.Effect {
		words = append(words, "(no effect)")
	}
	if op.Body != nil {
		words = append(words, string(op.Body))
	}
	return strings.Join(words, " ")
}

// digestRules covers all that is evaluated during a run, which the entries do not show.
func digestRules(sets []*spec.Set) string {
	h := sha256.New()
	program := func(what string, p *expr.Program) {
		if p != nil {
			fmt.Fprintf(h, "%q %q\n", what, strings.Fields(p.Source))
		}
	}
	rules := func(rules []*expr.Program) {
		for _, rule := range rules {
			program(rule.Name, rule)
		}
	}
	for _, set := range sets {
		fmt.Fprintln(h, set.Name, set.Kind)
		if set.MayBeRefused {
			fmt.Fprintln(h, "may be refused")
		}
		rules(set.Rules)
		for _, ref := range set.Refs {
			program(ref.Variable(), &ref.Program)
		}
		for _, child := range set.Children {
			fmt.Fprintln(h, child.Name, child.Kind, child.Selector, child.Labels)
			program("required", child.Required)
			program("allowed", child.Allowed)
			rules(child.Rules)
		}
		for _, m := range set.Mutations {
			fmt.Fprintln(h, m.Name, m.Subresource)
			if m.Live() {
				fmt.Fprintln(h, m.Patch)
			}
			if m.Pick != nil {
				fmt.Fprintln(h, m.Kind, m.Pick.Labels, m.Pick.Count)
				program("where", m.Pick.Where)
			}
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}
