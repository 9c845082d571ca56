package spec

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

type setFile struct {
	Vars         entries        `yaml:"vars"`
	Template     *yamlfile.Node `yaml:"template,required"`
	Mutations    entries        `yaml:"mutations"`
	Effect       *yamlfile.Node `yaml:"effect"`
	MayBeRefused bool           `yaml:"mayBeRefused"`
	Refs         entries        `yaml:"refs"`
	Children     entries        `yaml:"children"`
	Rules        entries        `yaml:"rules"`
}

// setEnvs holds what the expressions of one set can see, at each point in an object's life.
type setEnvs struct {
	unborn  *expr.Env // index
	unnamed *expr.Env // and vars
	planned *expr.Env // and name, ns, revision
	bare    *expr.Env // self
	linked  *expr.Env // and refs
	child   *expr.Env // and child
	whole   *expr.Env // self, refs and children
	vars    entries
}

func (l *loader) readSets(objects entries) ([]*Set, error) {
	var sets []*Set
	for _, n := range objects.sorted() {
		if len(sets) == maxSets {
			return nil, n.Errorf("objects is over the limit of %d entries", maxSets)
		}
		l.sets[n.Key] = &Set{Name: n.Key, Node: n}
		sets = append(sets, l.sets[n.Key])
	}
	for _, set := range sets {
		var file setFile
		if err := cmp.Or(checkIdentifier(set.Node), l.Decode(set.Node, &file)); err != nil {
			return nil, err
		}
		set.MayBeRefused = file.MayBeRefused
		for _, part := range []func(*Set, setFile) error{l.declare, l.readTemplate, l.readRefs, l.readChildren, l.readSetRules, l.readMutations} {
			if err := part(set, file); err != nil {
				return nil, err
			}
		}
	}
	return sets, nil
}

func (l *loader) declare(set *Set, file setFile) error {
	var err error
	with := func(env *expr.Env, names ...string) *expr.Env {
		if err == nil {
			env, err = env.With(names...)
		}
		return env
	}
	dotted := func(prefix string, e entries) (names []string) {
		for _, entry := range e.sorted() {
			err = cmp.Or(err, checkIdentifier(entry))
			names = append(names, prefix+entry.Key)
		}
		return names
	}
	e := setEnvs{vars: file.Vars}
	e.unborn = with(l.env, "index")
	e.unnamed = with(e.unborn, dotted("vars.", file.Vars)...)
	e.planned = with(e.unnamed, "name", "ns", "revision")
	e.bare = with(l.env, "self")
	e.linked = with(e.bare, dotted("refs.", file.Refs)...)
	e.child = with(e.linked, "child")
	e.whole = with(e.linked, dotted("children.", file.Children)...)
	l.envs[set] = e
	return err
}

func (l *loader) readTemplate(set *Set, file setFile) error {
	e, metadata := l.envs[set], file.Template.Get("metadata")
	if metadata != nil && metadata.Kind != yamlfile.Mapping {
		return metadata.Errorf("metadata must be a mapping")
	}
	var errs [6]error
	set.Kind, errs[0] = l.readKind(file.Template)
	set.Vars, errs[1] = readVars(e.unborn, file.Vars, file.Vars)
	set.ObjectName, errs[2] = e.unnamed.Template(metadata.Get("name"))
	set.Namespace, errs[3] = e.unnamed.Template(metadata.Get("namespace"))
	set.Template, errs[4] = e.planned.Template(file.Template)
	set.Effect, errs[5] = e.planned.Condition(file.Effect)
	return cmp.Or(errs[:]...)
}

func (l *loader) readKind(n *yamlfile.Node) (schema.GroupVersionKind, error) {
	var apiVersion, kind string
	if err := cmp.Or(l.Decode(n.Get("apiVersion"), &apiVersion), l.Decode(n.Get("kind"), &kind)); err != nil {
		return schema.GroupVersionKind{}, err
	}
	version, err := schema.ParseGroupVersion(apiVersion)
	if err != nil || version.Version == "" || kind == "" {
		return schema.GroupVersionKind{}, n.Errorf("%s needs an apiVersion, such as apps/v1, and a kind", n.Key)
	}
	return version.WithKind(kind), nil
}

func readVars(env *expr.Env, values, declared entries) (Vars, error) {
	var vars Vars
	for _, n := range values.sorted() {
		if _, err := lookUp(n, "variable", n.Key, declared); err != nil {
			return nil, err
		}
		value, err := env.Template(unquoted(n))
		if err != nil {
			return nil, err
		}
		vars = append(vars, Var{Name: "vars." + n.Key, Value: value})
	}
	return vars, nil
}

type mutationFile struct {
	Set         entries        `yaml:"set"`
	Patch       *yamlfile.Node `yaml:"patch"`
	Subresource string         `yaml:"subresource" oneof:"status scale"`
	Child       string         `yaml:"child"`
	Pick        *yamlfile.Node `yaml:"pick"`
	Effect      *bool          `yaml:"effect"`
}

type pickFile struct {
	APIVersion string         `yaml:"apiVersion"`
	Kind       string         `yaml:"kind"`
	Labels     *yamlfile.Node `yaml:"labels,required"`
	Where      *yamlfile.Node `yaml:"where"`
	Count      int            `yaml:"count"`
}

func (l *loader) readMutations(set *Set, file setFile) error {
	set.Mutations = map[string]*Mutation{string(Update): {Name: string(Update)}}
	for _, n := range file.Mutations.sorted() {
		if slices.Contains([]Verb{Create, Delete, Recreate}, Verb(n.Key)) {
			return n.Errorf("a mutation cannot be named %s, which is an operation of its own", n.Key)
		}
		m, err := l.readMutation(set, n)
		if err != nil {
			return err
		}
		set.Mutations[n.Key] = m
	}
	return nil
}

func (l *loader) readMutation(set *Set, n *yamlfile.Node) (*Mutation, error) {
	var file mutationFile
	err := cmp.Or(checkLabel(n, n.Key), l.Decode(n, &file))
	switch {
	case err != nil:
		return nil, err
	case file.Patch == nil && (file.Child != "" || file.Pick != nil || file.Subresource != ""):
		return nil, n.Errorf("a mutation with child, pick or subresource needs a patch")
	case file.Patch != nil && file.Set != nil, file.Child != "" && file.Pick != nil:
		return nil, n.Errorf("a mutation takes set or patch, and child or pick, but not both")
	case file.Patch != nil && file.Patch.Kind == yamlfile.Scalar:
		return nil, file.Patch.Errorf("patch must be a mapping (a merge patch) or a list (a JSON patch)")
	case file.Patch.Get(expr.ConditionKey) != nil:
		return nil, file.Patch.Errorf("$if cannot leave out a whole patch: choose the objects with the step's where")
	}
	m := &Mutation{Name: n.Key, Subresource: file.Subresource, Effect: file.Effect}
	e := l.envs[set]
	env := e.planned
	var errs [3]error
	if file.Child != "" {
		env = e.child
		m.Child, errs[0] = set.child(n.Get("child"), file.Child)
	} else if file.Pick != nil {
		env = e.child
		m.Pick, errs[0] = l.readPick(e, file.Pick)
	}
	m.Set, errs[1] = readVars(e.planned, file.Set, e.vars)
	m.Patch, errs[2] = env.Template(file.Patch)
	return m, cmp.Or(errs[:]...)
}

func (l *loader) readPick(e setEnvs, n *yamlfile.Node) (*Pick, error) {
	file := pickFile{Count: 1}
	if err := cmp.Or(l.Decode(n, &file), within(n, "count", file.Count, 1, MaxObjects)); err != nil {
		return nil, err
	}
	if file.Labels.Kind != yamlfile.Mapping || len(file.Labels.Items) == 0 {
		return nil, file.Labels.Errorf("labels must be a mapping with at least one label")
	}
	pick := &Pick{Count: file.Count}
	var errs [3]error
	pick.Kind, errs[0] = l.readKind(n)
	pick.Labels, errs[1] = e.linked.Template(file.Labels)
	pick.Where, errs[2] = e.child.Condition(file.Where)
	return pick, cmp.Or(errs[:]...)
}
