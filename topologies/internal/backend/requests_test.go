package backend

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// contested holds one Deployment, whose status is written just after each of the first few reads.
type contested struct {
	resource[*appsv1.Deployment]
	stored                   *appsv1.Deployment
	statusWrites, gets, puts int
}

func (c *contested) Get(context.Context, string, metav1.GetOptions) (*appsv1.Deployment, error) {
	read := c.stored.DeepCopy()
	if c.gets++; c.gets <= c.statusWrites {
		c.stored.ResourceVersion += "1"
	}
	return read, nil
}

func (c *contested) Update(_ context.Context, obj *appsv1.Deployment, _ metav1.UpdateOptions) (*appsv1.Deployment, error) {
	if c.puts++; obj.ResourceVersion != c.stored.ResourceVersion {
		return nil, apierrors.NewConflict(appsv1.Resource("deployments"), obj.Name, errors.New("modified"))
	}
	c.stored = obj.DeepCopy()
	return obj, nil
}

var _ = Describe("adoption", func() {
	madeBy := func(instance string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "pool", Annotations: map[string]string{objects.InstanceAnnotation: instance}}}
	}
	adopt := func(ctx context.Context, api *contested) (origin, error) {
		_, from, err := ensure(ctx, api, madeBy("new"), func(have *appsv1.Deployment) { have.Spec.Paused = true })
		return from, err
	}

	DescribeTable("costs a GET and a PUT, and again for each write that comes between them", func(ctx SpecContext, statusWrites, tries int) {
		api := &contested{stored: madeBy("old"), statusWrites: statusWrites}
		Expect(adopt(ctx, api)).To(Equal(adopted))
		Expect(instanceOf(api.stored)).To(Equal("new"))
		Expect(api.stored.Spec.Paused).To(BeTrue())
		Expect([]int{api.gets, api.puts}).To(HaveEach(tries))
	}, Entry(nil, 0, 1), Entry(nil, 1, 2), Entry(nil, 3, 4))

	It("gives up on an object that never rests", func(ctx SpecContext) {
		api := &contested{stored: madeBy("old"), statusWrites: 1000}
		_, err := adopt(ctx, api)
		Expect(err).To(MatchError(apierrors.IsConflict, "a conflict"))
		Expect(instanceOf(api.stored)).To(Equal("old"))
	})
})
