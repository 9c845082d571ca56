// Package spec reads a workload file, and all that it extends, into a checked and compiled form.
package spec

import (
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/yamlfile"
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

// Set is an entry of `objects`: how to make objects of one kind, change them and judge them.
type Set struct {
	Name string
	Node *yamlfile.Node
	Kind schema.GroupVersionKind

	Vars                  Vars
	ObjectName, Namespace *expr.Template // nil for the defaults
	Template              *expr.Template
	Mutations             map[string]*Mutation
	Effect                *expr.Program
	MayBeRefused          bool // a refused request does not fail the run

	Refs     []Ref
	Children []*Child
	Rules    []Rule
	Referred bool // some set's refs lead here

	// Learned is set unless `rules: {}` turns checking off. Defaulted is set if the file says nothing of what is right.
	Learned, Defaulted bool

	fallback *Rule // for a resource that has status.observedGeneration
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

// Vars gives values to an object's variables. It is sorted by name.
type Vars []Var

// Var gives a value to one variable.
type Var struct {
	Name  string // as expressions write it: vars.type
	Value *expr.Template
}

// Mutation is a named change. Without a patch it renders the template again and sends the difference.
type Mutation struct {
	Name        string
	Set         Vars
	Patch       *expr.Template
	Subresource string
	Child       *Child // patch these children instead of the object
	Pick        *Pick  // patch these other objects instead
	Effect      *bool
}

// Live reports whether the patch is rendered during the run, from objects as the cluster holds them.
func (m *Mutation) Live() bool { return m.Child != nil || m.Pick != nil }

// Pick chooses objects by label.
type Pick struct {
	Kind   schema.GroupVersionKind
	Labels *expr.Template
	Where  *expr.Program
	Count  int
}

// Ref leads from an object to those of another set that it names.
type Ref struct {
	Variable string // refs.environment
	To       *Set
	Names    *expr.Program
}

// Child describes one kind of object that the subject keeps for a parent.
type Child struct {
	Name     string
	Variable string // children.deployment
	Kind     schema.GroupVersionKind
	Selector labels.Selector
	Labels   ParentLabels // zero to go by owner reference

	Required, Allowed *expr.Program
	Rules             []Rule
}

// ParentLabels names the labels of a child that identify its parent.
type ParentLabels struct {
	Name      string `yaml:"name"`
	Namespace string `yaml:"namespace"`
	UID       string `yaml:"uid"`
}

// Rule is a condition, and what it expects in words.
type Rule struct {
	Expected string
	Check    *expr.Program
}

// Phase is a list of steps, or of entries, that ends at a checkpoint.
type Phase struct {
	Name    string
	Timeout time.Duration
	Steps   []*Step
	Entries []Entry // in place of Steps
}

// Verb says what a step, or one of its operations, does.
type Verb string

// The verbs.
const (
	Create   Verb = "create"
	Update   Verb = "update"
	Delete   Verb = "delete"
	Recreate Verb = "recreate"
	Churn    Verb = "churn"
	Wait     Verb = "wait"
	Settle   Verb = "settle"
	Inject   Verb = "inject"
	Together Verb = "together"
	Expect   Verb = "expect"
)

// Step is one step of a phase.
type Step struct {
	Verb    Verb
	Node    *yamlfile.Node
	Wait    time.Duration
	Fault   fault.Fault
	Expect  *history.Expectation
	Tracks  [][]*Step
	Traffic *Traffic
}

// Traffic is a step that sends requests.
type Traffic struct {
	Set     *Set
	Mix     []Action // one, unless it is churn
	Count   int      // All, or how many operations
	Where   *expr.Program
	Deleted bool // choose among the objects that were deleted
	With    Vars
	As      string
	Effect  *bool

	Rate       float64 // 0 for all at once
	Poisson    bool
	Settled    bool // each operation is followed by a settle
	Burst      int
	HotShare   float64
	HotObjects int
}

// All is the count of a step that takes every object it can.
const All = -1

// Action is one kind of operation in a step.
type Action struct {
	Verb     Verb
	Mutation *Mutation // of an update
	Child    *Child    // of a delete that spares the parent
	Weight   int
}
