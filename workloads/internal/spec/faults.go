package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// faultFile holds the keys of a fault, in a step or an entry.
type faultFile struct {
	Subject  string    `yaml:"subject" oneof:"stop kill start restart crash"`
	Watches  string    `yaml:"watches" oneof:"drop hold release expire"`
	Resource string    `yaml:"resource"`
	Write    string    `yaml:"write" oneof:"refuse fail timeout"`
	API      fault.API `yaml:"api"`
	Pods     struct {
		Selector selector      `yaml:"selector"`
		Delay    time.Duration `yaml:"delay"`
		Never    bool          `yaml:"never"`
		Fail     bool          `yaml:"fail"`
		ExitCode int           `yaml:"exitCode"`
	} `yaml:"pods"`
	When fault.Trigger `yaml:"when"`
}

// resourceName is a plural, then perhaps a group, then perhaps a subresource.
var resourceName = regexp.MustCompile(`^[a-z][-a-z0-9]*(\.[-a-z0-9]+)*(/[-a-z0-9]+)?$`)

// fault returns the fault that the key head of the step n stands for.
func (file faultFile) fault(n, head *yamlfile.Node) (fault.Fault, error) {
	f := fault.Fault{When: file.When}
	var err error
	switch head.Key {
	case "subject":
		f.Kind = fault.Kind(file.Subject + "-subject")
	case "watches":
		f.Kind, f.Resource = fault.Kind(file.Watches+"-watches"), file.Resource
		err = checkHeld(n.Get("resource"), f)
	case "write":
		f.Kind = fault.Kind(file.Write + "-write")
		if !f.When.OnRequest() || slices.Contains([]string{"get", "list", "watch"}, f.When.Verb) {
			err = head.Errorf("write needs a when that names a write, such as {verb: create, resource: deployments}")
		}
	case "pods":
		p := file.Pods
		f.Kind, f.Pods = fault.SlowPods, fault.Pods{Selector: p.Selector.Selector, Delay: p.Delay, Never: p.Never, Fail: p.Fail, ExitCode: int32(p.ExitCode)}
		if f.Pods.Selector == nil {
			f.Pods.Selector = labels.Everything()
		}
		err = cmp.Or(within(head, "delay", p.Delay, 0, maxDuration), within(head, "exitCode", p.ExitCode, 1, 255), checkPodFault(head, f.Pods))
	default:
		f.Kind, f.API = fault.DisturbAPI, file.API
		err = checkAPIFault(head, f.API)
	}
	return f, cmp.Or(err, checkTrigger(n.Get("when"), f))
}

func checkHeld(resource *yamlfile.Node, f fault.Fault) error {
	switch {
	case resource == nil:
	case f.Kind != fault.HoldWatches:
		return resource.Errorf("resource goes only with watches: hold")
	case !resourceName.MatchString(f.Resource) || strings.Contains(f.Resource, "/"):
		return resource.Errorf("resource must be a plural in lower case, such as deployments or deployments.apps, not %.80q", f.Resource)
	}
	return nil
}

func checkPodFault(n *yamlfile.Node, pods fault.Pods) error {
	switch {
	case pods.Fail && pods.Never:
		return n.Errorf("pods that never start cannot fail: use never or fail, not both")
	case pods.ExitCode != 0 && !pods.Fail:
		return n.Errorf("exitCode needs fail: true")
	}
	return nil
}

func checkAPIFault(n *yamlfile.Node, api fault.API) error {
	err := cmp.Or(
		within(n, "latency", api.Latency, 0, maxDuration), within(n, "watchDelay", api.WatchDelay, 0, maxDuration),
		within(n, "conflicts", api.Conflicts, 0, 1), within(n, "throttles", api.Throttles, 0, 1), within(n, "errors", api.Errors, 0, 1))
	if err == nil && api.Conflicts+api.Throttles+api.Errors > 1+1e-9 {
		err = n.Errorf("the shares of conflicts, throttles and errors add up to more than 1")
	}
	return err
}

func checkTrigger(n *yamlfile.Node, f fault.Fault) error {
	switch {
	case n == nil:
		return nil
	case f.Kind == fault.StartSubject:
		return n.Errorf("a subject that is not running sends no request, so its start cannot wait for one")
	case !resourceName.MatchString(f.When.Resource):
		return n.Errorf("resource must be a plural in lower case, such as deployments, deployments.apps or deployments/status, not %.80q", f.When.Resource)
	}
	return within(n, "skip", f.When.Skip, 0, MaxOperations)
}
