package cases

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// Population returns each example, the first objects of each set, and all that those need.
func (f Form) Population(perSet int) (objects, needs []*Object) {
	counts := map[string]int{}
	objects = lists.Filter(f.Objects, func(o *Object) bool {
		counts[o.Create.Set]++
		return slices.Contains(f.Examples, o) || counts[o.Create.Set] <= perSet && !slices.Contains(f.foreign, o.Create.Set)
	})
	needs = f.Needs(objects...)
	return lists.Filter(objects, func(o *Object) bool { return !slices.Contains(needs, o) }), needs
}

// Takeover creates the planner's objects and some cases, has the subject start anew, and then updates and deletes each.
// Of two ways to start, the first comes before the takeover's own phase.
func (p *Planner) Takeover(batch []Case, starts ...fault.Kind) (*workloads.Plan, error) {
	ops := map[result.CaseStep][]workloads.Op{}
	for i, c := range batch {
		own := map[result.CaseStep][]workloads.Op{}
		Case{Sample: c.Sample, Edits: c.Edits}.addOperations(Name(c, i), own)
		own[result.StepChange] = lists.First(append(own[result.StepChange], own[result.StepUnset]...), 1)
		for _, step := range []result.CaseStep{setUp, result.StepCreate, result.StepChange, result.StepDelete} {
			ops[step] = append(ops[step], own[step]...)
		}
	}
	const deleteNeeds = "clean-up"
	for _, o := range slices.Concat(p.needs, p.objects) {
		add := func(step result.CaseStep, verb, body string) {
			ops[step] = append(ops[step], workloads.Op{Verb: verb, Set: needSet(o), Namespace: o.Create.Namespace, Name: o.Create.Name, Body: body})
		}
		first, last := result.StepCreate, result.StepDelete
		if slices.Contains(p.needs, o) {
			first, last = setUp, deleteNeeds
		}
		if add(first, "create", o.Create.Body); slices.Contains(p.sets.Foreign, needSet(o)) || o.Kind().Kind == "Namespace" {
			continue
		}
		change, _ := lists.Find(o.Changes, func(op workloads.Op) bool { return op.Body != "" })
		if add(result.StepChange, "update", cmp.Or(change.Body, `{"metadata": {"annotations": {"example.com/updated": "true"}}}`)); o.Deleted {
			add(last, "delete", "")
		}
	}
	var script workloads.Script
	for _, step := range []result.CaseStep{setUp, result.StepCreate, result.StepTakeover, result.StepChange, result.StepDelete, deleteNeeds} {
		entries := lists.Map(ops[step], func(op workloads.Op) workloads.Entry { return workloads.Entry{Op: &op} })
		last := len(starts) - 1
		for _, kind := range map[result.CaseStep][]fault.Kind{result.StepCreate: starts[:last], result.StepTakeover: starts[last:]}[step] {
			// A subject may be ready a moment before it leads.
			entries = append(entries, workloads.Entry{Settle: true}, workloads.Entry{Fault: &fault.Fault{Kind: kind}}, workloads.Entry{Settle: true}, workloads.Entry{At: time.Second})
		}
		if len(entries) > 0 {
			script = append(script, workloads.ScriptPhase{Name: string(step), Timeout: p.timeout(len(batch) + len(p.objects)), Entries: entries})
		}
	}
	return p.sets.With(script)
}

var position = regexp.MustCompile(`\[\d+\]`)

// Breaks returns an input that the older schema accepts, and that a change to it refuses or drops. That is an object
// as it is, or with one of the change's values.
func Breaks(change crd.Change, object map[string]any, older, newer *crd.Schema) (input []result.CaseInput, breaks bool) {
	field, _, _ := strings.Cut(strings.Join(change.Path, "."), ".*")
	isAbout := func(path string) bool {
		path = position.ReplaceAllString(path, "")
		return path == field || field == "" || slices.Contains(change.Path, "*") && strings.HasPrefix(path, field)
	}
	refuses := func(o map[string]any) bool {
		if change.Keyword == crd.Removed {
			return slices.ContainsFunc(newer.Prune(runtime.DeepCopyJSON(o)), isAbout)
		}
		return change.Keyword != "default" && older.Check(runtime.DeepCopyJSON(o)) == nil && slices.ContainsFunc(newer.Refused(runtime.DeepCopyJSON(o)), isAbout)
	}
	if refuses(object) {
		return nil, true
	}
	if len(change.Path) < 2 || change.Path[0] != "spec" {
		return nil, false
	}
	// The values may be those of a list's items.
	for _, value := range append(slices.Clip(change.Values), lists.Map(change.Values, func(v any) any { return []any{v} })...) {
		edited := put(runtime.DeepCopyJSON(object), older.Structural, change.Path, value).(map[string]any)
		if crd.Fill(edited, "", older.Structural, 0); refuses(edited) {
			return Case{Edits: []Edit{{Path: change.Path, First: value}}}.Input(), true
		}
	}
	return nil, false
}
