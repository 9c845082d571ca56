package spec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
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

// Barrier reports whether the entry waits for all requests before it, and stops the clock until it is done.
func (e Entry) Barrier() bool { return e.Settle || e.Expect != nil || e.Fault != nil && !e.Meanwhile }

// Op is one operation, with all that it refers to given by name.
type Op struct {
	// Verb is create, update or delete.
	Verb      string
	Set       string
	Namespace string `yaml:"namespace"`
	Name      string `yaml:"name"`
	// Mutation names an update's. Child is set for a delete that spares the object and takes these children.
	Mutation string `yaml:"mutation"`
	Child    string `yaml:"child"`
	// Kind is what reports call it, or empty for VERB-SET.
	Kind string `yaml:"as"`
	// Effect says whether the subject is expected to do something that the rules can see. If it is nil, that is so
	// wherever the set has rules.
	Effect *bool `yaml:"effect"`
	// Body is the object or the patch in JSON, with ${ns} for the namespace and $${ for a literal ${. A delete has
	// none, nor has a mutation with child or pick.
	Body string `yaml:"body"`
}

type entryFile struct {
	At     time.Duration `yaml:"at"`
	Create string        `yaml:"create"`
	Update string        `yaml:"update"`
	Delete string        `yaml:"delete"`
	Wait   bool          `yaml:"wait"`
	Op
	controlFile
	Meanwhile bool `yaml:"meanwhile"`
}

// entryKeys returns, for the key that says what an entry does, the keys that may stand beside it.
func entryKeys() map[string][]string {
	op := func(own ...string) []string { return append(own, "at", "namespace", "name", "as", "effect") }
	injected := []string{"at", "when", "meanwhile"}
	return map[string][]string{
		"create": op("body"), "update": op("mutation", "body"), "delete": op("child"),
		"subject": {"at", "when", "meanwhile", "process"}, "pods": injected, "api": injected, "write": injected, "watches": {"at", "when", "meanwhile", "resource"},
		"settle": {"at"}, "wait": {"at"}, "expect": {"at"},
	}
}

// readEntries reads a list, or the file that a path names. It fills in no parameter: an entry is what it says.
func (l *loader) readEntries(list *yamlfile.Node) (entries []Entry) {
	var nodes []*yamlfile.Node
	var err error
	if list.Kind == yamlfile.Scalar {
		nodes, err = readLines(list)
	} else {
		err = list.Decode(&nodes)
	}
	if !l.check(err) {
		return nil
	}
	keys := entryKeys()
	for _, n := range nodes {
		var file entryFile
		head, err := headOf(n, keys)
		if !l.check(cmp.Or(err, n.Decode(&file))) {
			return nil
		}
		within(l, n, "at", file.At, 0, maxSteps*MaxDuration)
		e := l.readControl(n, head, file.controlFile)
		e.At, e.Meanwhile = file.At, file.Meanwhile
		if verb := Verb(head.Key); verb == Create || verb == Update || verb == Delete {
			file.Verb, file.Set = head.Key, head.Text
			e.Op = new(file.Op)
		}
		entries = append(entries, e)
	}
	return entries
}

// readLines reads a list that has an item a line, since a large plan is past the limits of one document.
func readLines(n *yamlfile.Node) ([]*yamlfile.Node, error) {
	path := disk.From(filepath.Dir(n.File), n.Text)
	data, err := yamlfile.ReadFile(path, maxEntriesBytes)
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

// WithPhases returns a spec that has these phases of entries in place of its own. Each entry is read as a file would
// give it, so that the same checks hold. Errors give the phase and the entry's number.
func (s *Spec) WithPhases(phases []Phase) (*Spec, error) {
	if len(phases) == 0 {
		return nil, errors.New("a plan needs at least one phase")
	}
	l := &loader{Spec: new(*s), env: expr.NewEnv(nil)}
	l.Phases = nil
	for _, phase := range phases {
		n := phaseNode(phase)
		place(n, "phase "+phase.Name, 0)
		for i, entry := range n.Get("entries").Items {
			place(entry, n.File, i+1)
		}
		l.readPhase(n, defaultTimeout)
	}
	return l.Spec, l.err
}
