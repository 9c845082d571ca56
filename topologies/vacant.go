package topologies

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/reconbench/reconbench/topologies/internal/objects"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

// ErrOccupied is wrapped by the error for a cluster that has workloads of another executor.
var ErrOccupied = errors.New("the cluster has workloads of another executor")

// CheckVacant names the workloads that [Serve] would take over or delete, in an error. It writes nothing.
func CheckVacant(ctx context.Context, t Topology, o ServeOptions) error {
	cluster, err := loadKubeconfig(o.Kubeconfig)
	if err != nil || !reconcilers.HasExecutor(t.config.In(o.Process)) {
		return err
	}
	client, err := metadata.NewForConfig(cluster)
	if err != nil {
		return fmt.Errorf("create a client: %w", err)
	}
	t.config.NamespacePrefix = o.NamespacePrefix
	var found []string
	for _, resource := range []schema.GroupVersionResource{
		appsv1.SchemeGroupVersion.WithResource("deployments"), corev1.SchemeGroupVersion.WithResource("services"),
		autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), corev1.SchemeGroupVersion.WithResource("pods"),
	} {
		for _, namespace := range t.config.WatchedNamespaces() {
			list, err := client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: objects.ExecutorTypeLabel})
			if err != nil {
				return fmt.Errorf("look for another executor's %s: %w", resource.Resource, err)
			}
			for _, item := range list.Items {
				found = append(found, fmt.Sprintf("%s/%s in %s", resource.Resource, item.Name, namespace))
			}
		}
	}
	if len(found) > 0 {
		return fmt.Errorf("%w: %s (%d in all)", ErrOccupied, strings.Join(found[:min(3, len(found))], ", "), len(found))
	}
	return nil
}
