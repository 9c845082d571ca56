package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// ErrUnconfined marks a run that could not stay inside its own namespaces of an existing cluster.
var ErrUnconfined = errors.New("cannot run on an existing cluster")

// namespacesOf returns the namespaces that the trials of some sides need, without a prefix.
func (o Options) namespacesOf(sides ...Subject) []string {
	names := slices.Clone(o.Plan.Namespaces)
	for _, side := range programsOf(sides...) {
		objects := slices.Concat(side.deployed(o.Existing != nil), side.Roles)
		if o.Existing != nil { // There, a manifest's namespace moves under the prefix, so it is absent even if it is kube-system.
			objects = append(objects, side.Manifests...)
		}
		names = slices.Concat(names, side.Namespaces, []string{side.Namespace}, lists.Map(objects, (*unstructured.Unstructured).GetNamespace))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// validateExisting finds what can be refused without a request.
func (o Options) validateExisting() error {
	if o.Existing == nil {
		return nil
	}
	if o.Binaries.Version != "" {
		return errors.New("an existing cluster's Kubernetes version cannot be chosen")
	}
	slowsPods := slices.ContainsFunc(o.Plan.Faults(), func(f workloads.Fault) bool { return f.Kind == fault.SlowPods })
	if slowsPods && o.Controllers != envtest.Simulated {
		return fmt.Errorf("the workload %s %w without --controllers simulated: only the simulator can slow pods", o.Plan.Workload, ErrUnconfined)
	}
	for _, side := range programsOf(o.Sides...) {
		switch {
		case len(side.Webhooks) > 0:
			return fmt.Errorf("the side %s %w: its webhooks would apply to the whole cluster", side.Name, ErrUnconfined)
		case slices.ContainsFunc(side.CRDs, webhook.Converts):
			return fmt.Errorf("the side %s %w: the conversion webhook of its CRD would apply to the whole cluster", side.Name, ErrUnconfined)
		case slices.ContainsFunc(side.crdsOver(o.Plan.CRDs), webhook.Converts):
			return fmt.Errorf("the workload %s %w: the conversion webhook of its CRD would apply to the whole cluster", o.Plan.Workload, ErrUnconfined)
		case side.CertSecret != "":
			return fmt.Errorf("the side %s %w: with certSecret it would rewrite webhook configurations of the whole cluster", side.Name, ErrUnconfined)
		case side.account() != "":
			return fmt.Errorf("the side %s %w: serviceAccount and roles would grant rights there, so remove them", side.Name, ErrUnconfined)
		case side.uses("Token"):
			return fmt.Errorf("the side %s %w: {{.Token}} needs a ClusterRole", side.Name, ErrUnconfined)
		}
		if err := o.Existing.Validate(envtest.Options{Controllers: o.Controllers, Namespaces: o.namespacesOf(side)}); err != nil {
			return err
		}
	}
	return nil
}

// CheckScope asks an existing cluster whether every kind that valid options use is namespaced, and wraps
// [ErrUnconfined] if one is not. It changes nothing. [Run] calls it too.
func (o Options) CheckScope(ctx context.Context) error {
	if o.Existing == nil {
		return nil
	}
	for _, side := range programsOf(o.Sides...) {
		ofWorkload := o.Plan.Kinds()
		for i, kind := range slices.Concat(ofWorkload, lists.Map(side.Manifests, (*unstructured.Unstructured).GroupVersionKind)) {
			switch wide, err := o.Existing.ClusterScoped(ctx, kind, side.crdsOver(o.Plan.CRDs)); {
			case err != nil:
				return err
			case wide && i < len(ofWorkload):
				return fmt.Errorf("the workload %s %w: a %s is cluster-scoped", o.Plan.Workload, ErrUnconfined, kind.Kind)
			case wide:
				return fmt.Errorf("the side %s %w: the %s among its manifests is cluster-scoped", side.Name, ErrUnconfined, kind.Kind)
			}
		}
	}
	return nil
}

// describeControllers is how a run records what stood in for Kubernetes' controllers.
func (o Options) describeControllers() string {
	switch {
	case o.Existing == nil:
		return string(o.Controllers)
	case o.Controllers == envtest.Simulated:
		return "the existing cluster's own, and simulated"
	}
	return "the existing cluster's own"
}
