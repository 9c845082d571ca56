package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// controlFile holds the keys that steps and entries share: those of a settle, an expectation and a fault.
type controlFile struct {
	Settle   bool          `yaml:"settle"`
	Expect   expectFile    `yaml:"expect"`
	Subject  string        `yaml:"subject" oneof:"stop kill start restart crash upgrade rollback"`
	Process  string        `yaml:"process"`
	Watches  string        `yaml:"watches" oneof:"drop hold release expire"`
	Resource string        `yaml:"resource"`
	Write    string        `yaml:"write" oneof:"refuse fail timeout cut"`
	API      fault.API     `yaml:"api"`
	Pods     fault.Pods    `yaml:"pods"`
	When     fault.Trigger `yaml:"when"`
}

type expectFile struct {
	Kind    string `yaml:"kind,required"`
	Name    string `yaml:"name"`
	AtLeast *int   `yaml:"atLeast"`
	AtMost  *int   `yaml:"atMost"`
	Field   string `yaml:"field"`
	Value   string `yaml:"value"`
	Kept    bool   `yaml:"kept"`
	Changed *bool  `yaml:"changed"`
}

// readControl returns the entry that the key head of n stands for.
func (l *loader) readControl(n, head *yamlfile.Node, file controlFile) Entry {
	e := Entry{Settle: file.Settle, Node: n}
	switch head.Key {
	case "expect":
		e.Expect = l.readExpectation(head, file.Expect)
	case "subject", "watches", "write", "pods", "api":
		e.Fault = l.readFault(head, file)
		l.checkHeld(n.Get("resource"), e.Fault)
		l.checkTrigger(n.Get("when"), e.Fault)
	}
	return e
}

func (l *loader) readExpectation(n *yamlfile.Node, file expectFile) *history.Expectation {
	checks := slices.DeleteFunc([]string{history.AtLeast, history.AtMost, history.HasField, history.Kept}, func(key string) bool { return n.Get(key) == nil })
	e := &history.Expectation{Kind: file.Kind, Name: file.Name, Check: history.AtLeast, Count: 1, Field: file.Field, Value: file.Value}
	if len(checks) > 0 {
		e.Check, e.Count = checks[0], ptr.Deref(cmp.Or(file.AtLeast, file.AtMost), 0)
	}
	switch {
	case file.Changed != nil && (e.Check != history.HasField || e.Value != ""):
		l.failf(n, "changed needs a field, and takes the place of its value")
	case len(checks) > 1:
		l.failf(n, "expect takes one of atLeast, atMost, field and kept, not both %s and %s", checks[0], checks[1])
	case e.Kind == "" || e.Kind[0] < 'A' || e.Kind[0] > 'Z':
		l.failf(n, "kind must be a kind, such as Deployment, not %.80q", e.Kind)
	case e.Field == "" && (e.Check == history.HasField || e.Value != ""):
		l.failf(n, "a value needs its field, such as spec.replicas")
	case e.Check == history.Kept && !file.Kept:
		l.failf(n, "kept can only be true: for an object that must go, use atMost: 0")
	case e.Name == "" && (e.Check == history.HasField || e.Check == history.Kept):
		l.failf(n, "%s needs the object's name, as NAMESPACE/NAME", e.Check)
	case e.Kind == "Secret" && e.Value != "" && strings.HasPrefix(e.Field, "data"):
		l.failf(n, "the history conceals a Secret's values, so expect cannot compare one: use changed, or write a rule for it")
	case file.Changed != nil && *file.Changed:
		e.Check = history.Changed
	case file.Changed != nil:
		e.Check = history.Unchanged
	}
	within(l, n, history.AtLeast, e.Count, 1, MaxObjects)
	within(l, n, history.AtMost, e.Count, 0, MaxObjects)
	return e
}

func (l *loader) readFault(head *yamlfile.Node, file controlFile) *fault.Fault {
	f := &fault.Fault{
		Kind: fault.Kind(cmp.Or(file.Subject, file.Watches, file.Write) + "-" + head.Key),
		Pods: file.Pods, API: file.API, Resource: file.Resource, Process: file.Process, When: file.When,
	}
	switch head.Key {
	case "subject":
		if f.Process != "" && (f.Kind == fault.UpgradeSubject || f.Kind == fault.RollbackSubject) {
			l.failf(head, "%s replaces every process, so it takes no process", file.Subject)
		}
	case "write":
		if !f.When.OnRequest() || slices.Contains([]string{"get", "list", "watch"}, f.When.Verb) {
			l.failf(head, "write needs a when that names a write, such as {verb: create, resource: deployments}")
		}
	case "pods":
		f.Kind, f.Pods.Selector = fault.SlowPods, cmp.Or(f.Pods.Selector, labels.Everything())
		l.checkPodFault(head, f.Pods)
	case "api":
		f.Kind = fault.DisturbAPI
		l.checkAPIFault(head, f.API)
	}
	return f
}

func (l *loader) checkPodFault(n *yamlfile.Node, pods fault.Pods) {
	within(l, n, "delay", pods.Delay, 0, MaxDuration)
	within(l, n, "exitCode", pods.ExitCode, 1, 255)
	switch {
	case pods.Fail && pods.Never:
		l.failf(n, "pods that never start cannot fail: use never or fail, not both")
	case pods.ExitCode != 0 && !pods.Fail:
		l.failf(n, "exitCode needs fail: true")
	}
}

func (l *loader) checkAPIFault(n *yamlfile.Node, api fault.API) {
	within(l, n, "latency", api.Latency, 0, MaxDuration)
	within(l, n, "watchDelay", api.WatchDelay, 0, MaxDuration)
	within(l, n, "conflicts", api.Conflicts, 0, 1)
	within(l, n, "throttles", api.Throttles, 0, 1)
	within(l, n, "errors", api.Errors, 0, 1)
	if api.Conflicts+api.Throttles+api.Errors > 1+1e-9 {
		l.failf(n, "the shares of conflicts, throttles and errors add up to more than 1")
	}
}

// resourceName is a plural, then perhaps a group, then perhaps a subresource.
var resourceName = regexp.MustCompile(`^[a-z][-a-z0-9]*(\.[-a-z0-9]+)*(/[-a-z0-9]+)?$`)

func (l *loader) checkHeld(resource *yamlfile.Node, f *fault.Fault) {
	switch {
	case resource == nil:
	case f.Kind != fault.HoldWatches:
		l.failf(resource, "resource goes only with watches: hold")
	case !resourceName.MatchString(f.Resource) || strings.Contains(f.Resource, "/"):
		l.failf(resource, "resource must be a plural in lower case, such as deployments or deployments.apps, not %.80q", f.Resource)
	}
}

func (l *loader) checkTrigger(n *yamlfile.Node, f *fault.Fault) {
	switch {
	case n == nil:
	case f.Kind == fault.StartSubject:
		l.failf(n, "a subject that is not running sends no request, so its start cannot wait for one")
	case !resourceName.MatchString(f.When.Resource):
		l.failf(n, "resource must be a plural in lower case, such as deployments, deployments.apps or deployments/status, not %.80q", f.When.Resource)
	}
	within(l, n, "skip", f.When.Skip, 0, MaxOperations)
}
