// Package kube holds the clients and the questions to an apiserver that the parts of envtest share.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"

	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// Clients reach every kind of one cluster.
type Clients struct {
	*kubernetes.Clientset
	CRDs     crdclient.CustomResourceDefinitionInterface
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
	config   *rest.Config
}

// NewClients sends no request.
func NewClients(cfg *rest.Config) (*Clients, error) {
	typed, typedErr := kubernetes.NewForConfig(cfg)
	extensions, extensionsErr := crdclient.NewForConfig(cfg)
	meta, metaErr := metadata.NewForConfig(cfg)
	untyped, untypedErr := dynamic.NewForConfig(cfg)
	if err := cmp.Or(typedErr, extensionsErr, metaErr, untypedErr); err != nil {
		return nil, err
	}
	return &Clients{Clientset: typed, CRDs: extensions.CustomResourceDefinitions(), Metadata: meta, Dynamic: untyped, config: cfg}, nil
}

// Kind is a type of object and where it is served.
type Kind struct {
	schema.GroupVersionKind
	Resource   schema.GroupVersionResource
	Namespaced bool
}

// NewKind takes the names of a kind and of its resource.
func NewKind(version schema.GroupVersion, kind, resource string, namespaced bool) Kind {
	return Kind{version.WithKind(kind), version.WithResource(resource), namespaced}
}

// Served returns the kinds that have all the verbs, each in its preferred version. They are not complete if a group
// does not answer, as an aggregated API may not.
func (c *Clients) Served(ctx context.Context, verbs ...string) (kinds []Kind, complete bool, err error) {
	groups, err := c.ServerPreferredResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, false, err
	}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: verbs}, groups) {
		version, _ := schema.ParseGroupVersion(group.GroupVersion) // Discovery has just formatted it.
		for _, r := range group.APIResources {
			kinds = append(kinds, NewKind(version, r.Kind, r.Name, r.Namespaced))
		}
	}
	return kinds, err == nil, nil
}

// JSON encodes a patch or a message. It must hold only API types and plain data, which always encode.
func JSON(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// ParseVersion reads a resourceVersion, which is etcd's revision. Anything else is 0.
func ParseVersion(version string) uint64 {
	revision, _ := strconv.ParseUint(version, 10, 64)
	return revision
}
