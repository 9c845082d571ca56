package trial

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/history"
)

// maxDials bounds the addresses that are looked up and recorded. The first few show what the subject needs.
const maxDials = 32

// resolve is the cluster's DNS. It tries a Pod's search domains itself, for a subject with the machine's resolv.conf.
func (in *instance) resolve(name string) []netip.Addr {
	if host, ok := strings.CutSuffix(name, ".pod.cluster.local"); ok {
		dashed, _, _ := strings.Cut(host, ".")
		return addressesOf(strings.ReplaceAll(dashed, "-", "."))
	}
	own := in.place.Namespace
	switch parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(name, ".cluster.local"), ".svc"), "."); len(parts) {
	case 1:
		return in.resolveService("", parts[0], own)
	case 2:
		return append(in.resolveService("", parts[0], parts[1]), in.resolveService(parts[0], parts[1], own)...)
	case 3:
		return in.resolveService(parts[0], parts[1], parts[2])
	}
	return nil
}

// resolveService returns a Service's address. A headless one has those of its Pods, or of the one with that host name.
func (t *trial) resolveService(host, name, namespace string) (addresses []netip.Addr) {
	var service corev1.Service
	var pods corev1.PodList
	switch {
	case t.admin.Get(t.ctx, client.ObjectKey{Namespace: namespace, Name: name}, &service) != nil:
		return nil
	case host == "" && service.Spec.ClusterIP != corev1.ClusterIPNone:
		return addressesOf(service.Spec.ClusterIP)
	case len(service.Spec.Selector) == 0, t.admin.List(t.ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(service.Spec.Selector)) != nil:
		return nil
	}
	for _, p := range pods.Items {
		if host == "" || host == p.Spec.Hostname || host == p.Name {
			addresses = append(addresses, addressesOf(p.Status.PodIP)...)
		}
	}
	return addresses
}

func addressesOf(text string) []netip.Addr {
	if address, err := netip.ParseAddr(text); err == nil {
		return []netip.Addr{address}
	}
	return nil
}

// recordDials adds the connections that the sandbox has refused to the history, each with what it was meant for.
func (in *instance) recordDials(refused <-chan netip.AddrPort) {
	for seen := map[netip.AddrPort]bool{}; len(seen) < maxDials; {
		select {
		case <-in.ctx.Done():
			return
		case to := <-refused:
			if seen[to] {
				continue
			}
			seen[to] = true
			in.history.Add(history.Event{Dial: &history.Dial{Address: to.String(), To: in.applicationAt(to.Addr().String())}})
		}
	}
}

// applicationAt returns the Pod or Service that has an address, unless it came with the subject's own installation.
func (in *instance) applicationAt(address string) *history.Ref {
	var pods corev1.PodList
	var services corev1.ServiceList
	// If these fail, the dial is recorded with its address alone.
	_, _ = in.admin.List(in.ctx, &pods, client.MatchingFields{"status.podIP": address}), in.admin.List(in.ctx, &services)
	for _, p := range pods.Items {
		if !slices.ContainsFunc(in.instances, func(other *instance) bool { return other.place.Container.Pod.UID == p.UID }) {
			return &history.Ref{APIVersion: "v1", Kind: "Pod", Namespace: p.Namespace, Name: p.Name}
		}
	}
	for _, s := range services.Items {
		balanced := slices.ContainsFunc(s.Status.LoadBalancer.Ingress, func(i corev1.LoadBalancerIngress) bool { return i.IP == address })
		installed := slices.ContainsFunc(in.versions[0].Own, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == "Service" && o.GetName() == s.Name && s.Namespace == in.place.Namespace
		})
		if (s.Spec.ClusterIP == address || balanced) && !installed {
			return &history.Ref{APIVersion: "v1", Kind: "Service", Namespace: s.Namespace, Name: s.Name}
		}
	}
	return nil
}
