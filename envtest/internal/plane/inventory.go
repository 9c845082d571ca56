package plane

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
)

// inventory names every resource that can be watched and every object of one, in order.
type inventory []string

func (i inventory) digest() string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(i, "\n"))))
}

// takeInventory lists from the apiserver's caches, as an informer does. It fails while they show an object
// that is not among records, the contents of etcd.
func (p *Plane) takeInventory(ctx context.Context, records map[string]record) (inventory, error) {
	finder, err := discovery.NewDiscoveryClientForConfig(p.Config())
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(p.Config())
	if err != nil {
		return nil, err
	}
	groups, err := finder.ServerPreferredResourcesWithContext(ctx)
	if err != nil {
		return nil, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, groups))
	if err != nil {
		return nil, err
	}
	current := map[string]bool{}
	for _, r := range records {
		current[r.Revision] = true
	}
	var found inventory
	for resource := range resources {
		// With a limit, a cache that is still filling passes the list on, where it would ask for a second's wait.
		list, err := client.Resource(resource).List(ctx, metav1.ListOptions{ResourceVersion: "0", Limit: math.MaxInt32})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
		found = append(found, resource.GroupResource().String())
		for _, object := range list.Items {
			name := fmt.Sprintf("%s %s/%s", resource.GroupResource(), object.Namespace, object.Name)
			if !current[object.ResourceVersion] {
				return nil, fmt.Errorf("the apiserver and etcd disagree about %s", name)
			}
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found, nil
}
