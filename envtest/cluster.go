package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/envtest/internal/plane"
	"github.com/reconbench/reconbench/envtest/internal/sim"
	"github.com/reconbench/reconbench/envtest/internal/tap"
	"github.com/reconbench/reconbench/envtest/internal/tenancy"
	"github.com/reconbench/reconbench/internal/address"
	"github.com/reconbench/reconbench/internal/fault"
)

// startTimeout is generous because a loaded CI machine is many times slower than a quiet one.
const startTimeout = 3 * time.Minute

// Controllers says what plays the part of Kubernetes' own controllers.
type Controllers string

// The choices of controllers.
const (
	Simulated Controllers = "simulated" // the simulator, in this process; the default
	Real      Controllers = "real"      // kube-controller-manager, with the simulated scheduler, kubelet, storage and load balancer
	None      Controllers = "none"      // a bare apiserver
)

// Validate reports an unknown choice.
func (c Controllers) Validate() error {
	if !slices.Contains([]Controllers{"", Simulated, Real, None}, c) {
		return fmt.Errorf("unknown controllers %q: use %s, %s or %s", c, Simulated, Real, None)
	}
	return nil
}

// Options describe a cluster. The zero value is ready to use.
type Options struct {
	// Binaries default to what FindBinaries finds with default options.
	Binaries Binaries
	// CRDs are served, and Namespaces exist, when Start returns.
	CRDs       []*apiextensionsv1.CustomResourceDefinition
	Namespaces []string
	// Controllers defaults to Simulated.
	Controllers Controllers
	// Seed decides how long each Pod takes to turn ready, and its Node.
	Seed uint64
	// PodNetwork promises that the program under test runs in a network namespace of its own. Pods, Services, Nodes
	// and load balancers then get addresses in 10/8, which Endpoints may hold. Without it, and always on an
	// existing cluster, they get loopback addresses.
	PodNetwork bool
	// APIServerFlags, by name without dashes, add to or replace the apiserver's flags.
	APIServerFlags map[string]string
	// Existing, if set, is used in place of a new control plane. Namespaces, and "default", are then created under
	// a fresh prefix, only the CRDs that it lacks are installed, Controllers defaults to None, taps refuse writes
	// elsewhere, and Stop removes what was added.
	Existing *Existing
}

// Versions are what the running programs report, such as "v1.34.3" and "3.6.4".
type Versions struct{ APIServer, Etcd string }

// Cluster is a running control plane. Its methods are safe for concurrent use.
type Cluster struct {
	config    *rest.Config
	plane     *plane.Plane   // nil on an existing cluster
	claim     *tenancy.Claim // nil on any other
	simulator *sim.Simulator // nil with None
	ranges    address.Ranges
	versions  Versions
	origin    Origin
	lent      bool // the plane is a Series' to stop

	mu      sync.Mutex
	taps    []*tap.Proxy
	stopped bool
}

// Start returns an empty cluster that is ready for use. ctx bounds only the start: the cluster
// runs until Stop, or until this process dies.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	return (&Series{Fresh: true}).Next(ctx, o)
}

func withStartTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(logr.NewContext(ctx, logr.Discard()), startTimeout, fmt.Errorf("not ready after %s", startTimeout))
}

// complete checks the options and fills in their defaults.
func (o *Options) complete(ctx context.Context) (err error) {
	if err := o.Controllers.Validate(); err != nil {
		return err
	}
	if o.Existing != nil {
		o.Controllers = cmp.Or(o.Controllers, None)
		return o.Existing.Validate(*o)
	}
	o.Controllers = cmp.Or(o.Controllers, Simulated)
	switch b := o.Binaries; {
	case b == Binaries{}:
		o.Binaries, err = FindBinaries(ctx, BinaryOptions{ControllerManager: o.Controllers == Real})
	case b.APIServer == "" || b.Etcd == "":
		err = fmt.Errorf("binaries %+v lack kube-apiserver or etcd: get them from FindBinaries", b)
	case b.ControllerManager == "" && o.Controllers == Real:
		err = fmt.Errorf("controllers %q need kube-controller-manager: set BinaryOptions.ControllerManager", Real)
	}
	return err
}

func (c *Cluster) startControllers(ctx context.Context, o Options) (err error) {
	if o.Controllers == None {
		return nil
	}
	if o.Controllers == Real {
		if err := c.plane.StartControllerManager(ctx, o.Binaries.ControllerManager); err != nil {
			return err
		}
	}
	prefix, namespaces := c.Namespaces()
	c.simulator, err = sim.Start(ctx, c.config, sim.Options{Scope: sim.Scope{Prefix: prefix, Namespaces: namespaces}, Seed: o.Seed, Ranges: c.ranges, RealControllers: o.Controllers == Real})
	return err
}

// Config returns an administrator's client configuration, with no client-side rate limit.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Versions returns the versions of the apiserver and etcd.
func (c *Cluster) Versions() Versions { return c.versions }

// Busy reports whether the simulator has work in hand. A Pod that will turn ready is work; one
// that never will is not. With Real, kube-controller-manager's work is not known.
func (c *Cluster) Busy() bool { return c.simulator != nil && c.simulator.Busy() }

// Failed delivers an error for each program of the control plane that dies before Stop. The error
// names the program and holds the end of its log. On an existing cluster it tells of a lost namespace.
// The channel is never closed.
func (c *Cluster) Failed() <-chan error {
	if c.claim != nil {
		return c.claim.Lost
	}
	return c.plane.Failed
}

// SetPodRule applies a rule to future Pods, to those not yet ready, and to the end of a Job's. Other ready Pods stay
// ready. Of the rules that select a Pod, the latest wins. With None it does nothing.
func (c *Cluster) SetPodRule(rule fault.Pods) {
	if c.simulator != nil {
		c.simulator.SetPodRule(rule)
	}
}

// Stop ends the cluster at once and removes its files, or waits until an existing one is rid of what
// Start added. A control plane that a [Series] keeps runs on. Further calls do nothing.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil
	}
	c.stopped = true
	for _, proxy := range c.taps {
		proxy.Stop()
	}
	if c.simulator != nil {
		c.simulator.Stop()
	}
	if c.claim != nil {
		if err := c.claim.Release(); err != nil {
			return fmt.Errorf("cleaning up the existing cluster, which the next run will try again: %w", err)
		}
	}
	if c.plane == nil || c.lent {
		return nil
	}
	return c.plane.Stop()
}
