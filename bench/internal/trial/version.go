package trial

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/internal/lists"
)

// Version is a program with its installation. Those of one name must have the same namespace.
type Version struct {
	// Name is empty for a subject of one process. Replicas have the same Of, and count from 0.
	Name, Of string
	Replica  int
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
// nothing. Each process keeps its Pod.
func (t *trial) changeTo(next []Version) error {
	last := t.current
	if crds := lists.Without(next[0].CRDs, last[0].CRDs); len(crds) > 0 {
		if err := t.cluster.InstallCRDs(t.ctx, crds); err != nil {
			return fmt.Errorf("the apiserver refuses the CRDs: %w", err)
		}
		if err := sleep(t.ctx, watchesEnd); err != nil {
			return err
		}
	}
	t.current = next
	applied := slices.Concat(lists.Map(last, func(v Version) []*unstructured.Unstructured { return v.Manifests })...)
	for i, v := range next {
		in, _ := lists.Find(t.instances, func(in *instance) bool { return in.name == v.Name })
		in.version.Store(&next[i])
		if err := cmp.Or(in.apply(lists.Without(v.Manifests, applied)), t.cluster.ActAs(t.ctx, in.tap, in.place.Namespace, v.Account), in.writeCredentials(), in.renewVolumes()); err != nil {
			return err
		}
	}
	if err := hooksOf(next).Install(t.ctx, t.admin, hooksOf(last)); err != nil {
		return fmt.Errorf("installing the subject's webhooks: %w", err)
	}
	return nil
}
