package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// Verb says what a step, or one of its operations, does.
type Verb string

// The verbs that the planner tells apart.
const (
	Create   Verb = "create"
	Update   Verb = "update"
	Delete   Verb = "delete"
	Recreate Verb = "recreate"
	Churn    Verb = "churn"
	Together Verb = "together"
)

// Step is one step of a phase: traffic, tracks of steps side by side, or else an entry that comes after a wait.
type Step struct {
	Verb    Verb
	Node    *yamlfile.Node
	Traffic *Traffic
	Tracks  [][]*Step
	Wait    time.Duration
	Entry   Entry
}

type stepFile struct {
	Create   string           `yaml:"create"`
	Update   string           `yaml:"update"`
	Delete   string           `yaml:"delete"`
	Recreate string           `yaml:"recreate"`
	Churn    string           `yaml:"churn"`
	Wait     time.Duration    `yaml:"wait"`
	Run      string           `yaml:"run"`
	Together []*yamlfile.Node `yaml:"together"`
	Traffic
	controlFile
}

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
		"subject": {"when", "process"}, "pods": {"when"}, "api": {"when"}, "watches": {"when", "resource"}, "write": {"when"},
		"expect": nil,
	}
}

// readSteps reads a list of steps, with its routines expanded.
func (l *loader) readSteps(list *yamlfile.Node, inTrack bool) (steps []*Step) {
	var nodes []*yamlfile.Node
	if !l.decode(list, &nodes) {
		return nil
	}
	for _, n := range nodes {
		if l.steps++; l.steps > maxSteps {
			l.failf(n, "with its routines expanded, the workload is over the limit of %d steps", maxSteps)
		}
		file := stepFile{Traffic: Traffic{Count: All, Mutation: string(Update), Burst: 10, Hot: Hot{Objects: 1}}}
		head, err := headOf(n, stepKeys())
		if !l.check(err) || !l.decode(n, &file) {
			return nil
		}
		steps = append(steps, l.readStep(n, head, &file, inTrack)...)
	}
	return steps
}

// headOf returns the entry that says what a step does, having checked that the others go with it.
func headOf(n *yamlfile.Node, keys map[string][]string) (*yamlfile.Node, error) {
	if n.Kind != yamlfile.Mapping || len(n.Items) == 0 {
		return nil, n.Errorf("a step is a mapping, such as `wait: 1s` or `settle: true`")
	}
	head, found := lists.Find(n.Items, func(entry *yamlfile.Node) bool { _, ok := keys[entry.Key]; return ok })
	if !found {
		return nil, n.Errorf("%w", yamlfile.Unknown("step", n.Items[0].Key, slices.Collect(maps.Keys(keys))))
	}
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

func (l *loader) readStep(n, head *yamlfile.Node, file *stepFile, inTrack bool) []*Step {
	step := &Step{Verb: Verb(head.Key), Node: n, Wait: file.Wait}
	within(l, n, "wait", file.Wait, 0, MaxDuration)
	switch {
	case head.Key == "run":
		return l.expand(n, file.Run, inTrack)
	case inTrack && slices.Contains([]string{"settle", "together", "expect"}, head.Key):
		l.failf(n, "%s cannot be a step inside together", head.Key)
	case inTrack && file.Arrivals == Settled:
		l.failf(n, "arrivals cannot be settled inside together")
	case head.Key == "settle" && !file.Settle:
		return nil
	case step.Verb == Together:
		step.Tracks = lists.Map(file.Together, func(list *yamlfile.Node) []*Step { return l.readSteps(list, true) })
	case slices.Contains(stepKeys()[head.Key], "count"):
		step.Traffic = &file.Traffic
		if file.Set = find(l, head, "object", cmp.Or(file.Create, file.Update, file.Delete, file.Recreate, file.Churn), l.Sets); l.err == nil {
			l.readTraffic(n, step.Verb, step.Traffic)
		}
	default:
		step.Entry = l.readControl(n, head, file.controlFile)
		step.Entry.Meanwhile = inTrack && step.Entry.Fault != nil
	}
	return []*Step{step}
}

func (l *loader) expand(n *yamlfile.Node, name string, inTrack bool) []*Step {
	routine, err := yamlfile.Find(n, "routine", name, l.routines)
	switch {
	case err != nil && n.Get("name") != nil:
		err = fmt.Errorf("%w (a phase without steps runs the routine of its name)", err)
	case slices.Contains(l.running, name):
		err = n.Errorf("the routine %s runs itself", name)
	}
	if !l.check(err) {
		return nil
	}
	l.running = append(l.running, name)
	defer func() { l.running = l.running[:len(l.running)-1] }()
	return l.readSteps(routine.Node, inTrack)
}
