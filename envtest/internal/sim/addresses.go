package sim

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconbench/reconbench/internal/address"
)

// addBalancer gives each Service of type LoadBalancer an address.
func (c *cluster) addBalancer() {
	var taken atomic.Uint32
	reconcile(c.tasks, c.services, func(ctx context.Context, service *corev1.Service) (time.Duration, error) {
		if !needsIngress(service) {
			return 0, nil
		}
		service = service.DeepCopy()
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address.Nth(c.Ranges.Balancers, taken.Add(1)).String()}}
		return 0, c.services.updateStatus(ctx, service)
	})
}

// needsIngress leaves a Service with a loadBalancerClass to the controller of that class.
func needsIngress(s *corev1.Service) bool {
	return s.Spec.Type == corev1.ServiceTypeLoadBalancer && s.Spec.LoadBalancerClass == nil &&
		len(s.Status.LoadBalancer.Ingress) == 0 && s.DeletionTimestamp == nil
}

// trimService keeps of most Services only what the collector reads.
func trimService(obj metav1.Object) {
	if s := obj.(*corev1.Service); !needsIngress(s) {
		s.Labels, s.Annotations, s.Spec, s.Status = nil, nil, corev1.ServiceSpec{}, corev1.ServiceStatus{}
	}
}

// hostAddress gives the Nodes that are not the simulator's one address between them.
func (c *cluster) hostAddress(node string) string {
	i := slices.Index(nodeNames, node)
	if i < 0 {
		i = len(nodeNames)
	}
	return address.Nth(c.Ranges.Nodes, uint32(i+1)).String()
}
