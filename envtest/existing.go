package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest/internal/tenancy"
	"github.com/reconbench/reconbench/internal/address"
)

// Existing is a cluster that somebody else runs. See [Options.Existing].
type Existing struct {
	config *rest.Config
	client tenancy.Client
}

// LoadExisting reads one context of one kubeconfig file, and sends no request. Nothing stands in for either:
// not the file's current context, the environment or the home folder.
func LoadExisting(file, contextName string) (*Existing, error) {
	if file == "" {
		return nil, errors.New("an existing cluster needs a kubeconfig file; none is looked for")
	}
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: file}).Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if contextName == "" || loaded.Contexts[contextName] == nil {
		return nil, fmt.Errorf("the kubeconfig %s has no context %q; its contexts: %q", file, contextName, slices.Sorted(maps.Keys(loaded.Contexts)))
	}
	loaded.CurrentContext = contextName
	e := &Existing{}
	if e.config, err = clientcmd.NewNonInteractiveClientConfig(*loaded, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig(); err == nil {
		e.config.QPS, e.config.WarningHandlerWithContext = -1, rest.NoWarnings{}
		e.client, err = tenancy.NewClient(e.config)
	}
	if err != nil {
		return nil, fmt.Errorf("the context %q of %s: %w", contextName, file, err)
	}
	return e, nil
}

// Validate reports options that an existing cluster cannot honour.
func (*Existing) Validate(o Options) error {
	if o.Controllers == Real {
		return fmt.Errorf("an existing cluster has its own controllers, so %q ones are not started: use %s or %s", Real, None, Simulated)
	}
	for _, name := range o.Namespaces {
		if most := validation.DNS1123LabelMaxLength - tenancy.PrefixLength; len(name) > most {
			return fmt.Errorf("the namespace %q leaves no room for a prefix: on an existing cluster a name has at most %d characters", name, most)
		}
	}
	return nil
}

// ClusterScoped reports whether a kind's objects are in no namespace, once those of crds that the cluster lacks are
// installed. It only reads. A kind that nothing serves gives false.
func (e *Existing) ClusterScoped(ctx context.Context, kind schema.GroupVersionKind, crds []*apiextensionsv1.CustomResourceDefinition) (bool, error) {
	served, err := e.client.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("asking the existing cluster about %s: %w", kind.Kind, err)
	}
	for _, r := range cmp.Or(served, &metav1.APIResourceList{}).APIResources {
		if r.Kind == kind.Kind && !strings.Contains(r.Name, "/") {
			return !r.Namespaced, nil
		}
	}
	return slices.ContainsFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind && crd.Spec.Scope == apiextensionsv1.ClusterScoped
	}), nil
}

// Sweep removes the namespaces and CRDs of runs that died, and tells log of them. If it finds another run's
// namespaces, it waits up to 30 s for a sign of life.
func (e *Existing) Sweep(ctx context.Context, log io.Writer) error {
	if err := e.client.Sweep(ctx, log); err != nil {
		return fmt.Errorf("clearing up after earlier runs: %w", err)
	}
	return nil
}

// join is Start for an existing cluster.
func (e *Existing) join(ctx context.Context, o Options) (_ *Cluster, err error) {
	c := &Cluster{config: e.config, claim: e.client.NewClaim(), ranges: address.RangesFor(false)}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("preparing the existing cluster: %w", err), c.Stop())
		}
	}()
	version, err := e.client.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	c.versions.APIServer = version.GitVersion
	if err := c.claim.Acquire(ctx, append([]string{metav1.NamespaceDefault}, o.Namespaces...), o.CRDs); err != nil {
		return nil, err
	}
	if err := c.startControllers(ctx, o); err != nil {
		return nil, err
	}
	return c, nil
}

// Namespaces returns, for an existing cluster, the prefix of this Cluster's namespaces and their full names.
// For a cluster that is all ours, both are empty.
func (c *Cluster) Namespaces() (prefix string, names []string) {
	if c.claim == nil {
		return "", nil
	}
	return c.claim.Prefix(), slices.Clone(c.claim.Namespaces)
}

// Notes returns what the user of an existing cluster should be told: CRDs that differ or stay, and requests that
// a tap refused. They are complete after Stop.
func (c *Cluster) Notes() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claim == nil {
		return nil
	}
	notes := slices.Clone(c.claim.Notes)
	for _, proxy := range c.taps {
		if count, first := proxy.Refused(); count > 0 {
			notes = append(notes, fmt.Sprintf("The tap refused requests that reach outside the trial's namespaces: %d, starting with %q.", count, first))
		}
	}
	return notes
}
