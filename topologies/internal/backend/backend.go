// Package backend does the executor's API work for the poolmgr, newdeploy and container types.
//
// Every topology shares these backends, so that a difference between two of them comes from their wiring. The order of
// requests, and which of them are live, is Fission's.
package backend

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Backend runs the Functions of one executor type.
type Backend interface {
	// Create handles the first sight of a Function.
	Create(ctx context.Context, fn *v1.Function) error
	// Update acts on the difference between two versions of a Function.
	Update(ctx context.Context, old, fn *v1.Function) error
	// Repair creates the Function's objects again if the cache lacks its Deployment or Service.
	Repair(ctx context.Context, fn *v1.Function) error
	// Refresh follows a change to a ConfigMap or Secret that the Function refers to.
	Refresh(ctx context.Context, fn *v1.Function) error
	// Sync stands in for all of the above when the cause is unknown. It makes no request if nothing changed.
	Sync(ctx context.Context, fn *v1.Function) error
	// Delete tears down what the Function had under this type.
	Delete(ctx context.Context, fn *v1.Function) error

	// Adopt takes over what an earlier process left behind.
	Adopt(ctx context.Context) error
	// Sweep deletes whatever still bears an earlier process's id.
	Sweep(ctx context.Context, namespace string) error
	// Reap makes one pass of the idle reaper.
	Reap(ctx context.Context) error
}

// Deps is what the backends work with. The three clients are rate-limited separately.
type Deps struct {
	objects.Builder
	Kube    kubernetes.Interface // live
	Fission *Fission             // live
	Cache   client.Reader        // the manager's
	Log     logr.Logger
}

// Set holds the three backends.
type Set struct {
	Poolmgr   *Poolmgr
	Newdeploy *Deployer
	ByType    map[v1.ExecutorType]Backend
}

// New returns the backends. The caller must run Poolmgr.RunCleanup.
func New(deps Deps) Set {
	s := Set{Poolmgr: newPoolmgr(deps), Newdeploy: &Deployer{Deps: deps, executor: v1.ExecutorNewdeploy}}
	container := &Deployer{Deps: deps, executor: v1.ExecutorContainer}
	s.ByType = map[v1.ExecutorType]Backend{v1.ExecutorPoolmgr: s.Poolmgr, v1.ExecutorNewdeploy: s.Newdeploy, v1.ExecutorContainer: container}
	return s
}

// For returns the backend that runs a Function.
func (s Set) For(fn *v1.Function) Backend { return cmp.Or[Backend](s.ByType[fn.Executor()], s.Poolmgr) }

// failed says what was being done when a request failed, and passes nil through.
func failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, err)
}
