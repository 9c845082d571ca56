package cases

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/workloads"
)

// Planner makes plans of cases, which run on the cluster of the workload that their samples come from.
type Planner struct {
	// Pace is how long the subject takes for a new object, if that is known. A phase allows for it.
	Pace time.Duration
	// sets is a plan that has the sets, and does nothing.
	sets  *workloads.Plan
	quiet time.Duration
	// objects are those of the workload that a takeover has, and needs what comes before them.
	objects, needs []*Object
}

// NewPlanner writes a workload into dir. It must be called again once the samples' Pods are known.
func NewPlanner(from *workloads.Plan, samples []*Sample, dir string, objects, needs []*Object) (*Planner, error) {
	sets := map[string]any{}
	for _, kind := range []string{"Secret", "ConfigMap", "Namespace", "Node"} {
		sets[strings.ToLower(kind)] = foreignSet("v1", kind)
	}
	for _, s := range samples {
		sets[s.set] = s.definition()
		for _, need := range s.needs {
			sets[needSet(need)] = foreignSet(need.Kind().ToAPIVersionAndKind())
		}
	}
	for _, o := range slices.Concat(objects, needs) {
		if sets[needSet(o)] = (&Sample{Kind: o.Kind()}).definition(); slices.Contains(from.Foreign, o.Create.Set) {
			sets[needSet(o)] = foreignSet(o.Kind().ToAPIVersionAndKind())
		}
	}
	workload := map[string]any{
		"format": 1, "namespaces": from.Namespaces, "linger": "0s", "objects": sets,
		"phases": []any{map[string]any{"name": "idle", "steps": []any{map[string]any{"wait": "1ms"}}}},
	}
	var crds []string
	for _, crd := range from.CRDs {
		crd = crd.DeepCopy()
		crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
		crds, workload["crds"] = append(crds, asJSON(crd)), []string{"crds.yaml"}
	}
	path := filepath.Join(dir, "cases.yaml")
	err := cmp.Or(os.WriteFile(filepath.Join(dir, "crds.yaml"), []byte(strings.Join(crds, "\n---\n")), 0o600), os.WriteFile(path, []byte(asJSON(workload)), 0o600))
	if err != nil {
		return nil, fmt.Errorf("writing the workload of the cases: %w", err)
	}
	spec, err := workloads.Load(path, nil)
	if err != nil {
		return nil, fmt.Errorf("loading the workload of the cases: %w", err)
	}
	p := &Planner{quiet: cmp.Or(from.QuietTimeout, 10*time.Second), objects: objects, needs: needs}
	p.sets, err = spec.Plan(from.Seed)
	return p, err
}

func foreignSet(apiVersion, kind string) map[string]any {
	return map[string]any{"template": map[string]any{"apiVersion": apiVersion, "kind": kind}, "rules": map[string]any{}, "mayBeRefused": true}
}

func needSet(o *Object) string { return "need_" + o.Create.Set }

// Name is that of the object of the case at a place in a batch.
func Name(c Case, place int) string {
	// The longest that leaves a StatefulSet of that name room for its revisions' labels.
	const long = 52
	name := fmt.Sprint("case", place+1)
	if c.IsControl() {
		return fmt.Sprint(controlPrefix, place+1)
	}
	if c.Event == result.EventLongName {
		return name + "-" + strings.Repeat("n", long-len(name)-1)
	}
	return name
}

const controlPrefix = "case0"

// IsControl reports whether a name is that of a plain copy of a sample.
func IsControl(name string) bool { return strings.HasPrefix(name, controlPrefix) }

// setUp is the phase that creates what the cases name.
const setUp = "set-up"

// steps ends with none, which stands for all of them.
func steps() []result.CaseStep {
	return []result.CaseStep{setUp, result.StepCreate, result.StepTakeover, result.StepChange, result.StepUnset, result.StepSet, result.StepEvent, result.StepDelete, ""}
}

// Later returns the later of two steps.
func Later(a, b result.CaseStep) result.CaseStep {
	return steps()[max(slices.Index(steps(), a), slices.Index(steps(), b))]
}

func (p *Planner) timeout(objects int) time.Duration {
	return p.quiet + time.Duration(objects)*max(500*time.Millisecond, 3*p.Pace)
}

// Plan runs a batch of cases side by side, up to a step. Each phase lasts at least as long as wait.
func (p *Planner) Plan(batch []Case, last result.CaseStep, wait time.Duration) (*workloads.Plan, error) {
	ops := map[result.CaseStep][]workloads.Op{}
	var needs []*Object
	refusals := map[result.CaseStep][]workloads.Entry{}
	for i, c := range batch {
		for _, need := range c.Sample.needs {
			if !slices.Contains(needs, need) {
				needs = append(needs, need)
				ops[setUp] = append(ops[setUp], workloads.Op{Verb: "create", Set: needSet(need), Namespace: need.Create.Namespace, Name: need.Create.Name, Body: need.Create.Body})
			}
		}
		c.addOperations(Name(c, i), ops)
		if when := c.Refused; when.OnRequest() {
			when.Name = strings.ReplaceAll(when.Name, OwnName, Name(c, i))
			refusals[result.StepCreate] = append(refusals[result.StepCreate], workloads.Entry{Fault: &fault.Fault{Kind: fault.RefuseWrite, When: when}})
		}
	}
	var script workloads.Script
	for _, step := range steps() {
		phase := workloads.ScriptPhase{Name: string(step), Entries: refusals[step], Timeout: wait + p.timeout(len(batch))}
		for _, op := range ops[step] {
			phase.Entries = append(phase.Entries, workloads.Entry{Op: &op})
		}
		if len(phase.Entries) > 0 && wait > 0 && step != setUp {
			phase.Entries = append(phase.Entries, workloads.Entry{At: wait})
		}
		if len(phase.Entries) > 0 {
			script = append(script, phase)
		}
		if step == last {
			break
		}
	}
	plan, err := p.sets.With(script)
	if err != nil {
		return nil, fmt.Errorf("making a plan of cases: %w", err)
	}
	return plan, nil
}

func (c Case) addOperations(name string, ops map[result.CaseStep][]workloads.Op) {
	first, second, plain, made := c.states(name)
	own := workloads.Op{Set: c.Sample.set, Namespace: c.Sample.object.Create.Namespace, Name: name}
	add := func(step result.CaseStep, op workloads.Op, verb, body string) {
		op.Verb, op.Body = verb, body
		ops[step] = append(ops[step], op)
	}
	for _, n := range made {
		op := workloads.Op{Set: strings.ToLower(n.kind), Namespace: own.Namespace, Name: n.name}
		add(setUp, op, "create", asJSON(n.object(1, first, second)))
		switch c.Event {
		case result.EventChangeSecret:
			add(result.StepEvent, op, "update", asJSON(n.object(2, first, second)))
		case result.EventDeleteSecret:
			add(result.StepEvent, op, "delete", "")
		}
	}
	add(result.StepCreate, own, "create", asJSON(first))
	states := []map[string]any{first, second, plain, first}
	for i, step := range []result.CaseStep{result.StepChange, result.StepUnset, result.StepSet} {
		// Both are JSON objects.
		if patch, _ := jsonpatch.CreateMergePatch([]byte(asJSON(states[i])), []byte(asJSON(states[i+1]))); string(patch) != "{}" {
			add(step, own, "update", string(patch))
		}
	}
	switch c.Event {
	case result.EventRecreate:
		add(result.StepEvent, own, "delete", "")
		add(result.StepEvent, own, "create", asJSON(first))
	case result.EventNamesake:
		namespace, namesake := workloads.Op{Set: "namespace", Name: name}, workloads.Op{Set: own.Set, Namespace: name, Name: name}
		add(setUp, namespace, "create", fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q}}`, name))
		add(result.StepCreate, namesake, "create", asJSON(first))
		add(result.StepEvent, namesake, "delete", "")
		add(result.StepEvent, namespace, "delete", "")
	case result.EventRemoveNode:
		node := workloads.Op{Set: "node", Name: name}
		add(setUp, node, "create", asJSON(newNode(name)))
		add(result.StepEvent, node, "delete", "")
	}
	ops[result.StepEvent] = append(ops[result.StepEvent], c.childOperations(own)...)
	if c.Sample.deleted {
		add(result.StepDelete, own, "delete", "")
	}
}

// object has the keys that programs often read, and those that the objects which name it give.
func (n named) object(version int, users ...map[string]any) map[string]any {
	keys := []string{"username", "password", "token", "tls.crt", "tls.key", "ca.crt"}
	for _, user := range users {
		rewrite(user["spec"], []string{"spec"}, func(path []string, text string) string {
			if strings.HasSuffix(strings.ToLower(path[len(path)-1]), "key") && validation.IsConfigMapKey(text) == nil {
				keys = append(keys, text)
			}
			return text
		})
	}
	data := map[string]any{}
	for _, key := range keys {
		data[key] = fmt.Sprint("made-up-", key, "-", version)
	}
	field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[n.kind]
	return map[string]any{"apiVersion": "v1", "kind": n.kind, "metadata": map[string]any{"name": n.name}, field: data}
}
