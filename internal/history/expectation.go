package history

import "fmt"

// Expectation says what must be true of some objects at the end of a phase.
type Expectation struct {
	Kind string `json:"kind"`
	// Name is NAMESPACE/NAME, or the name of a cluster-scoped object. Empty is all of the kind that the subject created.
	Name  string `json:"name,omitzero"`
	Check string `json:"check"`
	Count int    `json:"count,omitzero"`
	// Value is empty for a Field that must be absent.
	Field string `json:"field,omitzero"`
	Value string `json:"value,omitzero"`
}

// The checks of an [Expectation], by their keys in a workload.
const (
	AtLeast  = "atLeast"
	AtMost   = "atMost"
	HasField = "field"
	Kept     = "kept"
	// These two compare a Field with its value as the phase began, and so need not spell out a secret or a hash.
	Changed   = "changed"
	Unchanged = "unchanged"
)

// Object names what the expectation is about.
func (e Expectation) Object() string {
	if e.Name == "" {
		return e.Kind + " made by the subject"
	}
	return e.Kind + " " + e.Name
}

// Expected says the rest in words.
func (e Expectation) Expected() string {
	switch {
	case e.Check == AtLeast && e.Count == 1:
		return "it exists"
	case e.Check == AtLeast:
		return fmt.Sprintf("there are %d or more", e.Count)
	case e.Check == AtMost && e.Count == 0:
		return "there is none"
	case e.Check == AtMost:
		return fmt.Sprintf("there are no more than %d", e.Count)
	case e.Check == Kept:
		return "it is kept"
	case e.Check == Changed:
		return e.Field + " changes"
	case e.Check == Unchanged:
		return e.Field + " stays as it is"
	case e.Value == "":
		return e.Field + " is absent"
	}
	return e.Field + " is " + e.Value
}

func (e Expectation) String() string { return e.Object() + ": " + e.Expected() }
