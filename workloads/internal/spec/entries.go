package spec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// Entry is one line of a plan, as plain data: an operation, a fault, an expectation, a settle or, with none of them, the end of a wait.
type Entry struct {
	At        time.Duration // from the start of the phase; the clock stops for a settle and for a fault
	Op        *Op
	Fault     *fault.Fault
	Meanwhile bool // the fault waits for no request, and does not stop the clock
	Settle    bool
	Expect    *history.Expectation
	Node      *yamlfile.Node // where it was read
}

// Op is one operation, with all that it refers to given by name.
type Op struct {
	// Verb is create, update or delete.
	Verb                 string
	Set, Namespace, Name string
	// Mutation names an update's. Child is set for a delete that spares the object and takes these children.
	Mutation, Child string
	// Kind is what reports call it, or empty for VERB-SET.
	Kind string
	// Body is the object or the patch in JSON, with ${ns} for the namespace and $${ for a literal ${. A delete has
	// none, nor has a mutation with child or pick.
	Body string
	// Effect says whether the subject is expected to do something that the rules can see. If it is nil, that is so
	// wherever the set has rules.
	Effect *bool
}

type entryFile struct {
	At        time.Duration `yaml:"at"`
	Create    string        `yaml:"create"`
	Update    string        `yaml:"update"`
	Delete    string        `yaml:"delete"`
	Namespace string        `yaml:"namespace"`
	Name      string        `yaml:"name"`
	Mutation  string        `yaml:"mutation"`
	Child     string        `yaml:"child"`
	As        string        `yaml:"as"`
	Effect    *bool         `yaml:"effect"`
	Body      string        `yaml:"body"`
	Settle    bool          `yaml:"settle"`
	Wait      bool          `yaml:"wait"`
	Meanwhile bool          `yaml:"meanwhile"`
	Expect    expectFile    `yaml:"expect"`
	faultFile
}

// entryKeys returns, for the key that says what an entry does, the keys that may stand beside it.
func entryKeys() map[string][]string {
	op := func(own ...string) []string { return append(own, "at", "namespace", "name", "as", "effect") }
	injected := []string{"at", "when", "meanwhile"}
	return map[string][]string{
		"create": op("body"), "update": op("mutation", "body"), "delete": op("child"),
		"subject": injected, "pods": injected, "api": injected, "write": injected, "watches": {"at", "when", "meanwhile", "resource"},
		"settle": {"at"}, "wait": {"at"}, "expect": {"at"},
	}
}

// readEntries reads a list, or the file that a path names.
func (l *loader) readEntries(n *yamlfile.Node) ([]Entry, error) {
	var nodes []*yamlfile.Node
	var err error
	if n.Kind == yamlfile.Scalar {
		nodes, err = readLines(n)
	} else {
		err = n.Decode(&nodes)
	}
	if err != nil {
		return nil, err
	}
	if l.size.operations += len(nodes); l.size.operations > MaxOperations {
		return nil, n.Errorf("these entries take the workload over the limit of %d operations", MaxOperations)
	}
	entries := make([]Entry, len(nodes))
	for i, n := range nodes {
		if entries[i], err = readEntry(n); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// readLines reads a list that has an item a line, since a large plan is past the limits of one document.
func readLines(n *yamlfile.Node) ([]*yamlfile.Node, error) {
	path := resolve(filepath.Dir(n.File), n.Text)
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxEntriesBytes) {
		return nil, n.Errorf("%s must be a regular file of at most %d MiB", path, maxEntriesBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, n.Errorf("entries must be a list, or the path of a file: %w", err)
	}
	var nodes []*yamlfile.Node
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		list, err := yamlfile.Parse("this line", line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: each entry must stand on one line: %w", path, number, err)
		}
		place(list, path, number)
		var items []*yamlfile.Node
		if err := list.Decode(&items); err != nil {
			return nil, err
		}
		nodes = append(nodes, items...)
	}
	return nodes, nil
}

func place(n *yamlfile.Node, file string, line int) {
	n.File, n.Line = file, line
	for _, item := range n.Items {
		place(item, file, line)
	}
}

// readEntry fills in no parameter: an entry is what it says.
func readEntry(n *yamlfile.Node) (Entry, error) {
	head, err := headOf(n, entryKeys())
	var file entryFile
	if err := cmp.Or(err, n.Decode(&file), within(n, "at", file.At, 0, maxSteps*maxDuration)); err != nil {
		return Entry{}, err
	}
	e := Entry{At: file.At, Settle: file.Settle, Meanwhile: file.Meanwhile, Node: n}
	switch head.Key {
	case "settle", "wait":
	case "expect":
		e.Expect, err = file.Expect.expectation(head)
		return e, err
	case "create", "update", "delete":
		e.Op = &Op{
			Verb: head.Key, Set: head.Text, Namespace: file.Namespace, Name: file.Name,
			Mutation: file.Mutation, Child: file.Child, Kind: file.As, Body: file.Body, Effect: file.Effect,
		}
	default:
		f, err := file.fault(n, head)
		e.Fault = &f
		return e, err
	}
	return e, nil
}

// Resolve finds the set and the action that an entry's operation names.
func (s *Spec) Resolve(e Entry) (*Set, Action, error) {
	sets := map[string]*Set{}
	for _, set := range s.Sets {
		sets[set.Name] = set
	}
	action := Action{Verb: Verb(e.Op.Verb)}
	set, err := lookUp(e.Node, "object", e.Op.Set, sets)
	switch {
	case err != nil:
	case action.Verb == Update:
		action.Mutation, err = lookUp(e.Node, "mutation", cmp.Or(e.Op.Mutation, string(Update)), set.Mutations)
	case e.Op.Child != "":
		action.Child, err = set.child(e.Node, e.Op.Child)
	}
	return set, action, err
}

// WithPhases returns a spec that has these phases of entries in place of its own. Each entry is read as a file would
// give it, so that the same checks hold. Errors give the phase and the entry's number.
func (s *Spec) WithPhases(phases []Phase) (*Spec, error) {
	listed := *s
	listed.Phases = nil
	if len(phases) == 0 {
		return nil, errors.New("a plan needs at least one phase")
	}
	l := &loader{}
	for _, phase := range phases {
		n := phaseNode(phase)
		place(n, "phase "+phase.Name, 0)
		for i, entry := range n.Get("entries").Items {
			place(entry, n.File, i+1)
		}
		read, err := l.readPhase(n, defaultTimeout)
		if err == nil {
			err = listed.addPhase(n, read)
		}
		if err != nil {
			return nil, err
		}
	}
	return &listed, nil
}
