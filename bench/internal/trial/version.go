package trial

import (
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/internal/lists"
)

// Version is a program with its installation. Those of one trial must have the same namespace.
type Version struct {
	Install
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Dir is where it runs. The default is an empty folder.
	Dir string
	// Launch says how to run it at a place. It is called for each start.
	Launch func(Place) (Launch, error)
	// ReadyTimeout is how long it may take to get ready.
	ReadyTimeout time.Duration
}

// watchesEnd is how long after a change to a CRD the apiserver has ended its watches, and the session has opened new ones.
const watchesEnd = 1500 * time.Millisecond

// changeTo applies what is new in a version's installation, while no subject runs. Like kubectl apply, it removes
// nothing. The subject keeps its Pod.
func (t *trial) changeTo(next *Version) error {
	last := t.version.Load()
	if crds := lists.Without(next.CRDs, last.CRDs); len(crds) > 0 {
		if err := t.cluster.InstallCRDs(t.ctx, crds); err != nil {
			return fmt.Errorf("the apiserver refuses the CRDs: %w", err)
		}
		if err := sleep(t.ctx, watchesEnd); err != nil {
			return err
		}
	}
	if err := t.apply(lists.Without(next.Manifests, last.Manifests)); err != nil {
		return err
	}
	if err := next.Hooks.Install(t.ctx, t.admin, last.Hooks); err != nil {
		return fmt.Errorf("installing the subject's webhooks: %w", err)
	}
	t.version.Store(next)
	if err := t.cluster.AwaitRoles(t.ctx, t.place.Namespace); err != nil {
		return err
	}
	return t.renewVolumes()
}
