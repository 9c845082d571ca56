package sim

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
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
	secretKind      = namespaced("", "v1", "secrets", "Secret")
	priorityKind    = clusterWide("scheduling.k8s.io", "priorityclasses", "PriorityClass")
	namespaceKind   = clusterWide("", "namespaces", "Namespace")
	nodeKind        = clusterWide("", "nodes", "Node")
	volumeKind      = clusterWide("", "persistentvolumes", "PersistentVolume")
)

// servedKinds returns the kinds that have all the verbs, each in its preferred version.
func (c *cluster) servedKinds(ctx context.Context, verbs ...string) (kinds []kind, err error) {
	// An aggregated API that does not answer is passed over: nothing here runs its server.
	groups, err := c.discovery.ServerPreferredResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: verbs}, groups) {
		version, err := schema.ParseGroupVersion(group.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, r := range group.APIResources {
			kinds = append(kinds, kind{r.Kind, version.WithResource(r.Name), r.Namespaced})
		}
	}
	return kinds, nil
}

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

// metadataMirror keeps only what the collector reads.
func (c *cluster) metadataMirror(k kind) *mirror[*metav1.PartialObjectMetadata] {
	m := scoped(c.scope, &metav1.PartialObjectMetadata{}, c.meta.Resource(k.resource), nil)
	m.trim = func(obj *metav1.PartialObjectMetadata) { obj.Labels, obj.Annotations = nil, nil }
	return m
}

// followBuiltIn follows the kinds of Kubernetes' own that have no mirror yet. As in Kubernetes, Events are left out.
func (gc *collector) followBuiltIn(ctx, life context.Context) error {
	kinds, err := gc.servedKinds(ctx, "list", "watch", "delete")
	for _, k := range kinds {
		group := k.resource.Group
		builtIn := scheme.Scheme.IsGroupRegistered(group) || group == apiextensionsv1.GroupName || group == "apiregistration.k8s.io"
		if _, followed := gc.kind(k.groupKind()); builtIn && !followed && k.name != "Event" {
			gc.followMetadata(life, k)
		}
	}
	return err
}

// followMetadata starts a mirror of the collector's own.
func (gc *collector) followMetadata(ctx context.Context, k kind) {
	m := gc.metadataMirror(k)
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
