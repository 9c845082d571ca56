package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/pod"
)

// podTimeout is how long the subject's own Pod may take to get its address.
const podTimeout = 30 * time.Second

// findPod waits for the Pod of the subject's own Deployment. Where nothing makes that, it gets one that is in no cluster.
func (t *trial) findPod() error {
	t.container = t.Install.Container
	own := &t.container.Pod
	own.Name, own.Namespace = cmp.Or(own.Name, "subject")+"-0", t.place.Namespace
	if t.Install.Container.Name == "" || t.Cluster.Existing != nil || t.Cluster.Controllers == envtest.None {
		return nil
	}
	return retry(t.ctx, podTimeout, func(ctx context.Context) error {
		var pods corev1.PodList
		if err := t.admin.List(ctx, &pods, client.InNamespace(own.Namespace), client.MatchingLabels(own.Labels)); err != nil {
			return err
		}
		for _, p := range pods.Items {
			if p.Status.PodIP != "" {
				own.ObjectMeta, own.Spec.NodeName, own.Status = p.ObjectMeta, p.Spec.NodeName, p.Status
				return nil
			}
		}
		return errors.New("the manager's own Pod does not start: see that deploy has the PriorityClass that it names, and that its namespace admits it")
	})
}

// readContainer returns the subject's container with the ConfigMaps and Secrets as they are now.
func (t *trial) readContainer() (pod.Container, error) {
	c := t.container
	c.Data = map[pod.Ref]map[string]string{}
	if len(c.VolumeMounts)+len(c.Env)+len(c.EnvFrom) == 0 {
		return c, nil
	}
	for _, kind := range []string{pod.ConfigMap, pod.Secret} {
		list := listOf(kind)
		if err := t.admin.List(t.ctx, list, client.InNamespace(c.Pod.Namespace)); err != nil {
			return c, fmt.Errorf("reading the %ss of the subject's Pod: %w", kind, err)
		}
		for _, item := range list.Items {
			c.Data[pod.Ref{Kind: kind, Name: item.GetName()}] = pod.DataOf(&item)
		}
	}
	return c, nil
}

func listOf(coreKind string) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(coreKind + "List"))
	return list
}

// placeForStart adds what a kubelet works out anew for each start of a container.
func (t *trial) placeForStart() (Place, error) {
	place := t.place
	c, err := t.readContainer()
	if err != nil {
		return place, err
	}
	place.Args, _ = c.Arguments() // The subject has been validated.
	place.Env = c.Variables()
	for i, word := range place.Args {
		place.Args[i] = t.relocate(word)
	}
	delete(place.Env, "KUBERNETES_MASTER") // It would lead away from the trial.
	for name, value := range place.Env {
		place.Env[name] = t.relocate(value)
	}
	maps.Copy(place.Env, t.place.Env)
	place.Mounted = map[string]string{}
	for _, m := range c.Mounts() {
		maps.Copy(place.Mounted, m.Files)
	}
	return place, choosePorts(&place.MetricsPort, &place.PprofPort, &place.HealthPort)
}

// relocate leads a text's paths to where the volumes are, which is their real place only in namespaces.
func (t *trial) relocate(text string) string {
	if t.Sandbox.Kind == sandbox.Namespaces {
		return text
	}
	return t.container.Relocate(text, sandbox.Root(t.place.Scratch))
}
