// Package kube reaches the resource that serves a kind, for the driver and the observer.
package kube

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// Client reaches any kind that a cluster serves.
type Client struct {
	decoding  *history.Decoding
	rest      rest.Interface
	discovery *discovery.DiscoveryClient
	within    []string

	mu     sync.Mutex
	served map[schema.GroupVersion][]metav1.APIResource
}

// New returns a client with no rate limit, because an open loop must not be held back. within lists the
// session's namespaces, or is nil if the whole cluster is its own.
func New(cfg *rest.Config, within []string) (*Client, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.RateLimiter, cfg.UserAgent = -1, nil, "reconbench-workload"
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	c := &Client{within: within, decoding: history.NewDecoding(), served: map[schema.GroupVersion][]metav1.APIResource{}}
	var err error
	if c.rest, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(cfg)); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfig(cfg)
	return c, err
}

// Resource returns the API of a kind.
func (c *Client) Resource(kind schema.GroupVersionKind) (Resource, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	version := kind.GroupVersion()
	if c.served[version] == nil {
		list, err := c.discovery.ServerResourcesForGroupVersion(version.String())
		if err != nil {
			return Resource{}, fmt.Errorf("look up %s in %s (is its CRD under `crds`?): %w", kind.Kind, version, err)
		}
		c.served[version] = list.APIResources
	}
	var kinds []string
	for _, r := range c.served[version] {
		if strings.Contains(r.Name, "/") {
			continue
		}
		if r.Kind == kind.Kind {
			return Resource{client: c, Name: version.WithResource(r.Name), Namespaced: r.Namespaced}, nil
		}
		kinds = append(kinds, r.Kind)
	}
	return Resource{}, fmt.Errorf("in %s: %w", version, yamlfile.Unknown("kind", kind.Kind, kinds))
}

// Ours reports whether an object from a list or a watch of the whole cluster is the session's to judge or change.
func (c *Client) Ours(object metav1.Object) bool {
	return c.within == nil || slices.Contains(c.within, object.GetNamespace())
}

// Own returns the API of the session's own objects of a resource: the whole cluster's, or each namespace's.
func (c *Client) Own(name schema.GroupVersionResource) []Resource {
	whole := Resource{client: c, Name: name, Namespaced: true}
	if c.within == nil {
		return []Resource{whole}
	}
	return lists.Map(c.within, whole.In)
}
