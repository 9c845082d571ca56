// Package spec reads a workload file, and all that it extends, into a checked and compiled form.
//
// Sets and traffic are decoded straight into the types that the planner and the judge use. A loader then checks them,
// compiles their expressions, and fills in the fields that have no key.
package spec

import (
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

// Spec is a workload with its parameters applied.
type Spec struct {
	Name, Question string
	Seed           uint64 // for a plan that is given none
	Params         map[string]string
	Values         map[string]any // of the parameters, typed
	Namespaces     []string       // the first is that of objects that name none
	CRDs           []*apiextensionsv1.CustomResourceDefinition
	Sets           []*Set // by name
	Phases         []Phase
	QuietTimeout   time.Duration  // 0 for none but the phase's time-out
	Linger         *time.Duration // nil for the default
	FailOn         []string
}

// Phase is a list of steps, or of entries, that ends at a checkpoint.
type Phase struct {
	Name    string
	Timeout time.Duration
	Steps   []*Step
	Entries []Entry // in place of Steps
}

// Set is an entry of `objects`: how to make objects of one kind, change them and judge them.
type Set struct {
	yamlfile.Named
	Vars         []*expr.Template `yaml:"vars"`
	Template     *expr.Template   `yaml:"template,required"`
	Mutations    []*Mutation      `yaml:"mutations"`
	Effect       *expr.Program    `yaml:"effect"`
	MayBeRefused bool             `yaml:"mayBeRefused"` // a refused request does not fail the run
	Refs         []*Ref           `yaml:"refs"`
	Children     []*Child         `yaml:"children"`
	Rules        []*expr.Program  `yaml:"rules"` // each named by what it expects

	Kind                  schema.GroupVersionKind
	ObjectName, Namespace *expr.Template // nil for the defaults
	Referred              bool           // some set's refs lead here
	// Learned is set unless `rules: {}` turns checking off. Defaulted is set if the file says nothing of what is right.
	Learned, Defaulted bool

	// What expressions can see, at each point in an object's life.
	unborn  *expr.Env // index
	planned *expr.Env // and vars, name, ns, revision
	linked  *expr.Env // self and refs
	child   *expr.Env // and child
}

// Judged reports whether anything is expected of the subject for these objects themselves.
func (s *Set) Judged() bool { return len(s.Rules)+len(s.Children) > 0 }

// TimedByChanges reports whether an operation ends at the last change that it caused, since no rule says when it does.
func (s *Set) TimedByChanges() bool {
	ruled := slices.ContainsFunc(s.Children, func(c *Child) bool { return len(c.Rules) > 0 || c.Allowed != nil })
	return s.Learned && !s.Referred && !ruled && (s.Defaulted || len(s.Rules) == 0)
}

// Checked reports whether the subject can fail the set's rules. It cannot if they only name children that need not exist,
// and that the cluster removes with their owner.
func (s *Set) Checked() bool {
	return len(s.Rules) > 0 || slices.ContainsFunc(s.Children, func(c *Child) bool {
		return c.Required == nil || c.Required.Source != "false" || c.Allowed != nil || len(c.Rules) > 0 || c.Labels != ParentLabels{}
	})
}

// Kinds returns the set's own kind and those of its children.
func (s *Set) Kinds() []schema.GroupVersionKind {
	return slices.Insert(lists.Map(s.Children, func(c *Child) schema.GroupVersionKind { return c.Kind }), 0, s.Kind)
}

// Mutation is a named change. Without a patch it renders the template again and sends the difference.
type Mutation struct {
	yamlfile.Named
	Set         []*expr.Template `yaml:"set"`
	Patch       *expr.Template   `yaml:"patch"`
	Subresource string           `yaml:"subresource" oneof:"status scale"`
	ChildName   string           `yaml:"child"`
	Pick        *Pick            `yaml:"pick"` // patch these other objects instead of the object
	Effect      *bool            `yaml:"effect"`

	Child *Child                  // patch these children instead
	Kind  schema.GroupVersionKind // of what it patches
}

// Live reports whether the patch is rendered during the run, from objects as the cluster holds them.
func (m *Mutation) Live() bool { return m.Child != nil || m.Pick != nil }

// Pick chooses objects by label.
type Pick struct {
	kindFile
	Labels *expr.Template `yaml:"labels,required"`
	Where  *expr.Program  `yaml:"where"`
	Count  int            `yaml:"count"`
}

// Ref gives the names of objects of the set that it is named after.
type Ref struct {
	expr.Program
	To *Set
}

// Variable is how expressions name the objects, as in refs.environment.
func (r *Ref) Variable() string { return "refs." + r.Name }

// Child describes one kind of object that the subject keeps for a parent.
type Child struct {
	yamlfile.Named
	kindFile
	Selector labels.Selector `yaml:"selector"`
	Labels   ParentLabels    `yaml:"labels"` // zero to go by owner reference
	Required *expr.Program   `yaml:"required"`
	Allowed  *expr.Program   `yaml:"allowed"`
	Rules    []*expr.Program `yaml:"rules"`

	Kind schema.GroupVersionKind
}

// Variable is how expressions name the children, as in children.deployment.
func (c *Child) Variable() string { return "children." + c.Name }

// ParentLabels names the labels of a child that identify its parent.
type ParentLabels struct {
	Name      string `yaml:"name"`
	Namespace string `yaml:"namespace"`
	UID       string `yaml:"uid"`
}
