package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads"
)

// maxProcesses bounds the memory that a trial takes.
const maxProcesses = 16

// programs returns the subject's processes, with what they share. A subject that names none is its own.
func (s Subject) programs() []Subject {
	if len(s.Processes) == 0 {
		return []Subject{s}
	}
	return lists.Map(s.Processes, func(p Subject) Subject {
		p.Dir, p.Revision, p.CRDs, p.public, p.covered, p.uncounted = cmp.Or(p.Dir, s.Dir), s.Revision, s.CRDs, s.public, s.covered && p.Package != "", s.uncounted
		p.accountSuffix = "-" + p.Name
		return p
	})
}

func programsOf(sides ...Subject) []Subject {
	return slices.Concat(lists.Map(sides, Subject.programs)...)
}

func (s Subject) anyProgram(is func(Subject) bool) bool { return slices.ContainsFunc(s.programs(), is) }

// IsBuilt reports whether any of its programs is built from source.
func (s Subject) IsBuilt() bool {
	return s.anyProgram(func(p Subject) bool { return p.Package != "" || len(p.Build) > 0 })
}

// HasReplicas reports whether it runs several copies of a program.
func (s Subject) HasReplicas() bool {
	return s.anyProgram(func(p Subject) bool { return p.Replicas > 1 })
}

// replicaNames names the processes that run one of the subject's programs. The only one of a subject has no name.
func (s Subject) replicaNames(program Subject) []string {
	name := program.Name
	if len(s.Processes) == 0 {
		name = ""
	}
	if program.Replicas < 2 {
		return []string{name}
	}
	names := make([]string, program.Replicas)
	for i := range names {
		names[i] = fmt.Sprint(cmp.Or(name, "replica"), "-", i+1)
	}
	return names
}

// processNames is empty for a subject of one.
func (s Subject) processNames() []string {
	if names := slices.Concat(lists.Map(s.programs(), s.replicaNames)...); len(names) > 1 {
		return names
	}
	return nil
}

func (s Subject) validateProcesses() error {
	for _, p := range s.programs() {
		if err := p.validate(); err != nil {
			return fmt.Errorf("in %s, %w", s.Name, err)
		}
	}
	if len(lists.Filter(s.Processes, Subject.hasWebhookPort)) > 1 {
		return fmt.Errorf("only one process of %s can serve webhooks: leave out the others' webhooks and ports", s.Name)
	}
	return s.checkProcessNames()
}

func (s Subject) checkProcessNames() error {
	for _, p := range s.Processes {
		if len(validation.IsDNS1123Label(p.Name)) > 0 || p.Name == fault.Leader || len(p.Processes) > 0 {
			return fmt.Errorf("%s cannot have the process %q: use lower-case letters, digits and dashes, any name but %s, and no processes within it", s.Name, p.Name, fault.Leader)
		}
	}
	if names := s.processNames(); len(names) > maxProcesses || len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return fmt.Errorf("%s can have up to %d processes, each with a name of its own, and has %s", s.Name, maxProcesses, strings.Join(names, ", "))
	}
	return nil
}

// checkTargets finds a fault for a process that a side lacks. A side of one process takes them all.
func (s Subject) checkTargets(plan *workloads.Plan) error {
	names := slices.Concat(s.processNames(), lists.Map(s.Processes, func(p Subject) string { return p.Name }))
	if s.HasReplicas() {
		names = append(names, fault.Leader)
	}
	for _, f := range plan.Faults() {
		if f.Process != "" && len(s.processNames()) > 0 && !slices.Contains(names, f.Process) {
			return fmt.Errorf("the workload does not fit %s: %w", s.Name, yamlfile.Unknown("process", f.Process, slices.Compact(slices.Sorted(slices.Values(names)))))
		}
	}
	return nil
}
