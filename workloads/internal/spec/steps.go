package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// stepKeys returns, for the key that says what a step does, the keys that may stand beside it.
func stepKeys() map[string][]string {
	traffic := func(own ...string) []string { return append(own, "count", "rate", "arrivals", "burst", "as", "effect") }
	return map[string][]string{
		"create":   traffic("with"),
		"update":   traffic("where", "mutation", "deleted"),
		"delete":   traffic("where", "child"),
		"recreate": traffic("where", "with"),
		"churn":    traffic("where", "with", "mix", "hot"),
		"wait":     nil, "settle": nil, "run": nil, "together": nil,
		"subject": {"when"}, "pods": {"when"}, "api": {"when"}, "watches": {"when", "resource"}, "write": {"when"},
		"expect": nil,
	}
}

type controlFile struct {
	Wait     time.Duration    `yaml:"wait"`
	Settle   bool             `yaml:"settle"`
	Run      string           `yaml:"run"`
	Together []*yamlfile.Node `yaml:"together"`
	Expect   expectFile       `yaml:"expect"`
	faultFile
}

// readSteps reads a list of steps, with its routines expanded.
func (l *loader) readSteps(list *yamlfile.Node, inTrack bool) ([]*Step, error) {
	var nodes []*yamlfile.Node
	if err := list.Decode(&nodes); err != nil {
		return nil, err
	}
	var steps []*Step
	for _, n := range nodes {
		if l.size.steps++; l.size.steps > maxSteps {
			return nil, n.Errorf("with its routines expanded, the workload is over the limit of %d steps", maxSteps)
		}
		head, err := headOf(n, stepKeys())
		if err != nil {
			return nil, err
		}
		read := l.readControl
		if slices.Contains(stepKeys()[head.Key], "count") {
			read = l.readTraffic
		}
		more, err := read(n, head, inTrack)
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

// headOf returns the entry that says what a step does, having checked that the others go with it.
func headOf(n *yamlfile.Node, keys map[string][]string) (*yamlfile.Node, error) {
	if n.Kind != yamlfile.Mapping || len(n.Items) == 0 {
		return nil, n.Errorf("a step is a mapping, such as `wait: 1s` or `settle: true`")
	}
	at := slices.IndexFunc(n.Items, func(entry *yamlfile.Node) bool { _, ok := keys[entry.Key]; return ok })
	if at < 0 {
		return nil, n.Errorf("%w", yamlfile.Unknown("step", n.Items[0].Key, slices.Collect(maps.Keys(keys))))
	}
	head := n.Items[at]
	if head.Kind == yamlfile.Null {
		return nil, head.Errorf("%s needs a value", head.Key)
	}
	for _, entry := range n.Items {
		if entry != head && !slices.Contains(keys[head.Key], entry.Key) && !strings.HasPrefix(entry.Key, "x-") {
			return nil, entry.Errorf("beside %s: %w", head.Key, yamlfile.Unknown("key", entry.Key, keys[head.Key]))
		}
	}
	return head, nil
}

func (l *loader) expand(n *yamlfile.Node, name string, inTrack bool) ([]*Step, error) {
	routine, err := lookUp(n, "routine", name, l.routines)
	if err != nil && len(l.running) == 0 && n.Get("name") != nil {
		return nil, fmt.Errorf("%w (a phase without steps runs the routine of its name)", err)
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(l.running, name) {
		return nil, n.Errorf("the routine %s runs itself", name)
	}
	l.running = append(l.running, name)
	defer func() { l.running = l.running[:len(l.running)-1] }()
	return l.readSteps(routine, inTrack)
}

func (l *loader) readControl(n, head *yamlfile.Node, inTrack bool) ([]*Step, error) {
	var file controlFile
	err := cmp.Or(l.Decode(n, &file), within(n, "wait", file.Wait, 0, maxDuration))
	if err != nil {
		return nil, err
	}
	step := &Step{Verb: Verb(head.Key), Node: n, Wait: file.Wait}
	switch {
	case head.Key == "run":
		return l.expand(n, file.Run, inTrack)
	case inTrack && (step.Verb == Settle || step.Verb == Together || step.Verb == Expect):
		return nil, n.Errorf("%s cannot be a step inside together", head.Key)
	case step.Verb == Settle && !file.Settle:
		return nil, nil
	case step.Verb == Expect:
		step.Expect, err = file.Expect.expectation(head)
	case step.Verb == Together:
		for _, list := range file.Together {
			track, err := l.readSteps(list, true)
			if err != nil {
				return nil, err
			}
			step.Tracks = append(step.Tracks, track)
		}
	case step.Verb != Wait && step.Verb != Settle:
		step.Verb = Inject
		step.Fault, err = file.fault(n, head)
	}
	return []*Step{step}, err
}
