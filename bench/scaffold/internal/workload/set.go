package workload

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

// set is an entry of a workload's objects. In the trial it has one object, and is called a probe.
type set struct {
	*sample
	Name, Comment string
	Template      any
	Children      []child
	Rule          rule
	// IsNeed is set for an object that is only there for others.
	IsNeed        bool
	changes       []change
	companionSets []string

	// tried is set if a trial showed what the operator does with it.
	tried, undeletable bool
	// untouched is set for a built-in object that the operator did nothing about, and slow if an update takes long.
	untouched, slow bool
	// size is how many objects each copy leads to.
	size int
	// made has the kinds that the operator makes for it, and letter sets its names apart from those of other sorts.
	made   []string
	letter string
	// followed is set if its updates change a child, and sound if the operator took it and let it go with no error.
	followed, sound bool
	notes           Notes
}

// rule is a line of a set's rules.
type rule string

const (
	inStatus     rule = `the status has caught up: self.?status.?observedGeneration.orValue(0) >= self.metadata.generation`
	inConditions rule = `a condition has caught up: self.?status.?conditions.orValue([]).exists(c, c.?observedGeneration.orValue(0) >= self.metadata.generation)`
)

// standsAlone reports whether a step can create one more.
func (s *set) standsAlone() bool { return !s.undeletable && !s.single && len(s.companions) == 0 }

// NoDefaultRule reports whether the trial showed that nothing can be expected.
func (s *set) NoDefaultRule() bool { return s.tried && s.Rule == "" && len(s.Children) == 0 }

// Vars returns the set's variables with their first values.
func (s *set) Vars() string {
	counted := lists.Filter(s.changes, func(c change) bool { return c.pick == "" })
	vars := lists.Map(counted, func(c change) string { return c.counter() + ": 0" })
	return strings.Join(vars, ", ")
}

// Mutations returns a line for each change, and for each kind of child that is edited.
func (s *set) Mutations() (lines []string) {
	for _, c := range s.changes {
		body := cmp.Or(c.pick, fmt.Sprintf(`set: {%s: "${vars.%[1]s + 1}"}`, c.counter()))
		if s.Rule != "" && c.isAnnotation() { // It leaves the generation as it is.
			body += ", effect: false"
		}
		lines = append(lines, fmt.Sprintf("set-%s: {%s}", c.name, body))
	}
	for _, c := range s.Children {
		if c.edited {
			lines = append(lines, fmt.Sprintf("edit-%s: {child: %[1]s, patch: %s, effect: false}", c.name(), c.edit))
		}
	}
	return lines
}

// child is a kind of child that a workload deletes.
type child struct {
	*resource
	// label holds the parent's name, for a child that has no owner.
	label            string
	edited, required bool
}

func (c child) String() string {
	line := fmt.Sprintf("%s: {apiVersion: %s, kind: %s", c.name(), c.kind.GroupVersion(), c.kind.Kind)
	if c.label != "" {
		line += fmt.Sprintf(", labels: {name: %q}", c.label)
	}
	if !c.required {
		line += ", required: false"
	}
	return line + "}"
}
