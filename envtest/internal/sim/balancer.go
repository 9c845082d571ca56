package sim

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// balancer gives each Service of type LoadBalancer an address.
type balancer struct {
	*cluster
	loop      *loop[cache.ObjectName]
	addresses addressPool
}

func newBalancer(c *cluster, t *tasks) *balancer {
	b := &balancer{cluster: c, addresses: addressPool{prefix: c.ranges.Balancers}}
	b.loop = newLoop(t, b.sync)
	c.services.handle(func(_, now *corev1.Service) {
		if needsIngress(now) {
			b.loop.add(cache.MetaObjectToName(now))
		}
	})
	return b
}

// needsIngress leaves a Service with a loadBalancerClass to the controller of that class.
func needsIngress(s *corev1.Service) bool {
	return s != nil && s.Spec.Type == corev1.ServiceTypeLoadBalancer && s.Spec.LoadBalancerClass == nil &&
		len(s.Status.LoadBalancer.Ingress) == 0 && s.DeletionTimestamp == nil
}

// trimService keeps of most Services only what the collector reads.
func trimService(s *corev1.Service) {
	if !needsIngress(s) {
		s.Labels, s.Annotations, s.Spec, s.Status = nil, nil, corev1.ServiceSpec{}, corev1.ServiceStatus{}
	}
}

func (b *balancer) sync(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	service, _ := b.services.get(name)
	if !needsIngress(service) {
		return 0, nil
	}
	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: b.addresses.next()}}
	return 0, write(ctx, b.services, b.core.Services(service.Namespace).UpdateStatus, service)
}
