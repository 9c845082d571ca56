package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/pod"
)

// podTimeout is how long the subject's own Pod may take to get its address.
const podTimeout = 30 * time.Second

// findPod waits for the Pod of the subject's own Deployment. Where nothing makes that, it gets one that is in no cluster.
func (in *instance) findPod() error {
	in.place.Container = in.versions[0].Container
	own := &in.place.Container.Pod
	own.Name, own.Namespace = fmt.Sprint(cmp.Or(own.Name, in.of, "subject"), "-", in.versions[0].Replica), in.place.Namespace
	if in.place.Container.Name == "" || in.Cluster.Existing != nil || in.Cluster.Controllers == envtest.None {
		return nil
	}
	return retry(in.ctx, podTimeout, func(ctx context.Context) error {
		var pods corev1.PodList
		if err := in.admin.List(ctx, &pods, client.InNamespace(own.Namespace), client.MatchingLabels(own.Labels)); err != nil {
			return err
		}
		for _, p := range pods.Items {
			if p.Status.PodIP != "" && !slices.ContainsFunc(in.instances, func(other *instance) bool { return other.place.Container.Pod.UID == p.UID && in.runsBeside(other) }) {
				own.ObjectMeta, own.Spec.NodeName, own.Status = p.ObjectMeta, p.Spec.NodeName, p.Status
				return nil
			}
		}
		return errors.New("the manager's own Pod does not start: see that deploy has the PriorityClass that it names, and that its namespace admits it")
	})
}

// readContainer returns a version's container in the subject's Pod, with the ConfigMaps and Secrets as they are now.
func (in *instance) readContainer(v *Version) (pod.Container, error) {
	c, own := v.Container, in.place.Container
	c.Pod.ObjectMeta, c.Pod.Spec.NodeName, c.Pod.Status, c.Token = own.Pod.ObjectMeta, own.Pod.Spec.NodeName, own.Pod.Status, own.Token
	if v.Hooks != nil && !slices.ContainsFunc(c.Mounts(), func(m pod.Mount) bool { return m.Path == webhook.PodFolder && m.Sources != nil }) {
		const name = "reconbench-certificate"
		source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: v.CertSecret}}
		c.Pod.Spec.Volumes = append(slices.Clone(c.Pod.Spec.Volumes), corev1.Volume{Name: name, VolumeSource: source})
		c.VolumeMounts = append(slices.Clone(c.VolumeMounts), corev1.VolumeMount{Name: name, MountPath: webhook.PodFolder})
	}
	c.Data = map[pod.Ref]map[string]string{}
	if len(c.VolumeMounts)+len(c.Env)+len(c.EnvFrom) == 0 {
		return c, nil
	}
	for _, kind := range []string{pod.ConfigMap, pod.Secret} {
		list := listOf(kind)
		if err := in.admin.List(in.ctx, list, client.InNamespace(c.Pod.Namespace)); err != nil {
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

// volumes keeps the files of the subject's Pod like the objects that they show, as a kubelet does.
type volumes struct {
	mu sync.Mutex
	// unfilled has the first content of the Secrets that are for a certificate. While one is unchanged, its volume shows
	// the trial's certificate.
	unfilled map[pod.Ref]map[string]string
}

// mountVolumes writes the Pod's files, and follows the objects that they come from.
func (in *instance) mountVolumes() error {
	in.volumes.unfilled = map[pod.Ref]map[string]string{}
	// Where the root has a folder already, the subject can add files to it.
	folders, sources := []pod.Mount{{Path: "/tmp"}}, map[string][]pod.Ref{}
	for _, v := range in.versions {
		c, err := in.readContainer(v)
		if err != nil {
			return err
		}
		for _, ref := range c.Certificates() {
			in.volumes.unfilled[ref] = c.Data[ref]
		}
		for _, m := range c.Mounts() {
			for _, ref := range slices.DeleteFunc(m.Sources, func(ref pod.Ref) bool { return ref.Name == "" }) {
				sources[ref.Kind] = append(sources[ref.Kind], ref)
			}
		}
		folders = append(folders, pod.Mount{Path: v.Dir})
	}
	if err := errors.Join(writeMounts(sandbox.Root(in.place.Scratch), folders), in.renewVolumes()); err != nil {
		return err
	}
	for kind, refs := range sources {
		in.tasks.Go(func() { in.follow(kind, refs) })
	}
	return nil
}

func (in *instance) renewVolumes() error {
	in.volumes.mu.Lock()
	defer in.volumes.mu.Unlock()
	c, err := in.readContainer(in.version.Load())
	if err != nil {
		return err
	}
	for ref, first := range in.volumes.unfilled {
		if maps.Equal(c.Data[ref], first) && in.webhooks.issued != nil {
			c.Data[ref] = in.webhooks.issued
		}
	}
	mounts := c.Mounts()
	for _, m := range mounts {
		for name, text := range m.Files {
			m.Files[name] = c.Relocate(text, in.place.VolumeRoot)
		}
	}
	return writeMounts(sandbox.Root(in.place.Scratch), mounts)
}

// writeMounts replaces each changed file in one step, because a running server may read it at once.
func writeMounts(dir string, mounts []pod.Mount) error {
	// The subject can write there too, so a link must not lead out of it.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	for _, m := range mounts {
		if len(m.Files) == 0 {
			errs = append(errs, root.MkdirAll(path.Clean("./"+m.Path), 0o755))
		}
		for _, name := range slices.Sorted(maps.Keys(m.Files)) {
			partial := "." + path.Join(path.Dir(name), "..partial") // No key of a Secret starts with two dots.
			if old, err := root.ReadFile("." + name); err != nil || string(old) != m.Files[name] {
				errs = append(errs, root.MkdirAll(path.Dir(partial), 0o755), root.WriteFile(partial, []byte(m.Files[name]), 0o600), root.Rename(partial, "."+name))
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("writing the files of the subject's Pod: %w", err)
	}
	return nil
}

// follow renews the volumes whenever one of their sources of a kind changes, until the trial ends.
func (in *instance) follow(kind string, sources []pod.Ref) {
	// A new watch begins with the objects that exist, so no change is lost between two.
	for sleep(in.ctx, readyPoll) == nil {
		changes, err := in.admin.Watch(in.ctx, listOf(kind), client.InNamespace(in.place.Namespace))
		if err != nil {
			continue
		}
		for event := range changes.ResultChan() {
			if o, ok := event.Object.(client.Object); ok && slices.Contains(sources, pod.Ref{Kind: kind, Name: o.GetName()}) {
				if err := in.renewVolumes(); err != nil {
					in.abort(err)
				}
			}
		}
	}
}
