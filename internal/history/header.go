package history

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"
)

// Header is a history's first event: all that is needed to judge the others.
type Header struct {
	Format  int       `json:"format"`
	Started time.Time `json:"started"`
	// Key is the same in two histories if their digests can be compared. It does not give the key away.
	Key string `json:"key"`
	// Prefix goes before the namespaces of Objects, on an existing cluster.
	Prefix string           `json:"prefix,omitzero"`
	Params map[string]Param `json:"params,omitzero"` // those that the rules use
	Sets   []Set            `json:"sets"`
	// Expects is set if the plan has an [Expectation].
	Expects bool      `json:"expects,omitzero"`
	Objects []Planned `json:"objects"`
}

// Set returns the set of a name, which is empty if there is none.
func (h *Header) Set(name string) *Set {
	if i := slices.IndexFunc(h.Sets, func(s Set) bool { return s.Name == name }); i >= 0 {
		return &h.Sets[i]
	}
	return &Set{}
}

// Param is a workload's parameter. One field is set, because JSON cannot tell 2 from 2.0.
type Param struct {
	Text   *string  `json:"text,omitzero"`
	Switch *bool    `json:"switch,omitzero"`
	Whole  *int64   `json:"whole,omitzero"`
	Number *float64 `json:"number,omitzero"`
}

// ParamOf takes a string, bool, int64 or float64.
func ParamOf(value any) (p Param) {
	switch value := value.(type) {
	case string:
		p.Text = &value
	case bool:
		p.Switch = &value
	case int64:
		p.Whole = &value
	case float64:
		p.Number = &value
	}
	return p
}

// Value is the inverse of [ParamOf].
func (p Param) Value() any {
	switch {
	case p.Switch != nil:
		return *p.Switch
	case p.Whole != nil:
		return *p.Whole
	case p.Number != nil:
		return *p.Number
	}
	return ptr.Deref(p.Text, "")
}

// Set is what a workload expects for one set of objects.
type Set struct {
	Name       string       `json:"name"`
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Namespaced bool         `json:"namespaced"`
	Refs       []Expression `json:"refs,omitzero"` // each named after the set that it leads to
	Children   []Child      `json:"children,omitzero"`
	Rules      []Expression `json:"rules,omitzero"`
	// Learned is set unless the workload turns checking off. Defaulted is set if it says nothing of what is right.
	Learned   bool `json:"learned,omitzero"`
	Defaulted bool `json:"defaulted,omitzero"`
}

// Child is a kind of object that the subject keeps for each object of a set.
type Child struct {
	Name       string `json:"name"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Selector   string `json:"selector,omitzero"`
	// These labels hold the parent's identity. With none, children go by owner reference.
	NameLabel      string `json:"nameLabel,omitzero"`
	NamespaceLabel string `json:"namespaceLabel,omitzero"`
	UIDLabel       string `json:"uidLabel,omitzero"`

	Required *Expression  `json:"required,omitzero"`
	Allowed  *Expression  `json:"allowed,omitzero"`
	Rules    []Expression `json:"rules,omitzero"`
}

// Expression is CEL, with the place where it was written.
type Expression struct {
	Name string `json:"name,omitzero"`
	// Source is empty if the expression reads a Secret's data, since it may spell out a value. See [Event.Unmet].
	Source string `json:"source,omitzero"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// Planned is an object of the plan.
type Planned struct {
	Set       string `json:"set"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}
