package sim

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind is a type of object and where it is served.
type kind struct {
	name       string
	resource   schema.GroupVersionResource
	namespaced bool
}

func (k kind) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.resource.Group, Kind: k.name}
}

func namespaced(group, version, resource, name string) kind {
	return kind{name, schema.GroupVersionResource{Group: group, Version: version, Resource: resource}, true}
}

func clusterWide(group, resource, name string) kind {
	k := namespaced(group, "v1", resource, name)
	k.namespaced = false
	return k
}

var (
	podKind         = namespaced("", "v1", "pods", "Pod")
	replicaSetKind  = namespaced("apps", "v1", "replicasets", "ReplicaSet")
	deploymentKind  = namespaced("apps", "v1", "deployments", "Deployment")
	statefulSetKind = namespaced("apps", "v1", "statefulsets", "StatefulSet")
	daemonSetKind   = namespaced("apps", "v1", "daemonsets", "DaemonSet")
	revisionKind    = namespaced("apps", "v1", "controllerrevisions", "ControllerRevision")
	jobKind         = namespaced("batch", "v1", "jobs", "Job")
	claimKind       = namespaced("", "v1", "persistentvolumeclaims", "PersistentVolumeClaim")
	serviceKind     = namespaced("", "v1", "services", "Service")
	accountKind     = namespaced("", "v1", "serviceaccounts", "ServiceAccount")
	namespaceKind   = clusterWide("", "namespaces", "Namespace")
	nodeKind        = clusterWide("", "nodes", "Node")
	volumeKind      = clusterWide("", "persistentvolumes", "PersistentVolume")

	// otherKinds are the remaining built-in kinds that operators commonly own.
	otherKinds = []kind{
		namespaced("", "v1", "configmaps", "ConfigMap"),
		namespaced("", "v1", "endpoints", "Endpoints"),
		namespaced("", "v1", "secrets", "Secret"),
		namespaced("autoscaling", "v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler"),
		namespaced("batch", "v1", "cronjobs", "CronJob"),
		namespaced("coordination.k8s.io", "v1", "leases", "Lease"),
		namespaced("discovery.k8s.io", "v1", "endpointslices", "EndpointSlice"),
		namespaced("networking.k8s.io", "v1", "ingresses", "Ingress"),
		namespaced("networking.k8s.io", "v1", "networkpolicies", "NetworkPolicy"),
		namespaced("policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget"),
		namespaced("rbac.authorization.k8s.io", "v1", "rolebindings", "RoleBinding"),
		namespaced("rbac.authorization.k8s.io", "v1", "roles", "Role"),
		clusterWide("rbac.authorization.k8s.io", "clusterrolebindings", "ClusterRoleBinding"),
		clusterWide("rbac.authorization.k8s.io", "clusterroles", "ClusterRole"),
	}
)

// customKind returns what a CRD serves, in its storage version if possible, which needs no conversion.
func customKind(crd *apiextensionsv1.CustomResourceDefinition) (k kind, served bool) {
	if crd == nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return kind{}, false
	}
	for _, version := range crd.Spec.Versions {
		if version.Served && (!served || version.Storage) {
			k, served = namespaced(crd.Spec.Group, version.Name, crd.Spec.Names.Plural, crd.Spec.Names.Kind), true
		}
	}
	k.namespaced = crd.Spec.Scope == apiextensionsv1.NamespaceScoped
	return k, served
}

// watchedKind is a kind that the collector follows.
type watchedKind struct {
	kind
	mirror interface {
		runner
		writeWaiter
	}
	stop context.CancelFunc // nil for a mirror that the collector only shares
}

// follow feeds a mirror into the collector's graph.
func follow[T object](gc *collector, k kind, m *mirror[T], stop context.CancelFunc) {
	watched := &watchedKind{k, m, stop}
	m.handle(func(old, now T) {
		if obj := latest(old, now); obj == now {
			gc.graph.set(node{obj, watched})
		} else {
			gc.graph.remove(node{obj, watched})
		}
	})
	gc.mu.Lock()
	defer gc.mu.Unlock()
	gc.kinds[k.groupKind()] = watched
}

// followMetadata starts a mirror that keeps only what the collector reads.
func (gc *collector) followMetadata(ctx context.Context, k kind) {
	m := newMirror(&metav1.PartialObjectMetadata{}, listWatch(gc.meta.Resource(k.resource)), nil)
	m.scope = gc.scope
	m.trim = func(obj *metav1.PartialObjectMetadata) { obj.Labels, obj.Annotations = nil, nil }
	ctx, stop := context.WithCancel(ctx)
	follow(gc, k, m, stop)
	gc.loop.tasks.Go(func() {
		m.run(ctx)
		m.replace(nil, "") // its CRD is gone, perhaps before the watch told of the objects' end
	})
}

func (gc *collector) observeCRD(ctx context.Context, old, now *apiextensionsv1.CustomResourceDefinition) {
	before, wasServed := customKind(old)
	after, served := customKind(now)
	if before == after && wasServed == served {
		return
	}
	// A deleted CRD's kind stays known, so that its objects' dependents are still collected.
	if watched, ok := gc.kind(before.groupKind()); wasServed && ok && watched.stop != nil {
		defer watched.stop()
	}
	if served {
		gc.followMetadata(ctx, after)
	} else if now != nil { // its objects still exist, though asking for one says otherwise
		gc.mu.Lock()
		defer gc.mu.Unlock()
		delete(gc.kinds, before.groupKind())
	}
}

func (gc *collector) kind(name schema.GroupKind) (*watchedKind, bool) {
	gc.mu.Lock()
	defer gc.mu.Unlock()
	watched, ok := gc.kinds[name]
	return watched, ok
}

func (gc *collector) mirrors() []runner {
	gc.mu.Lock()
	defer gc.mu.Unlock()
	var mirrors []runner
	for _, watched := range gc.kinds {
		mirrors = append(mirrors, watched.mirror)
	}
	return mirrors
}
