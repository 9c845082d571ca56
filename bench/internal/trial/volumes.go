package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/pod"
)

const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// volumes keeps the files of the subject's Pod like the objects that they show, as a kubelet does.
type volumes struct {
	mu sync.Mutex
	// unfilled has the first content of the Secrets that are for a certificate. While one is unchanged, its volume shows
	// the trial's certificate.
	unfilled map[pod.Ref]map[string]string
}

// mountVolumes writes the Pod's files, and follows the objects that they come from.
func (t *trial) mountVolumes(account map[string]string) error {
	c := &t.container
	if t.Install.Hooks != nil && !slices.ContainsFunc(c.Mounts(), func(m pod.Mount) bool { return m.Path == webhook.PodFolder && m.Sources != nil }) {
		const name = "reconbench-certificate"
		source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: t.Install.CertSecret}}
		c.Pod.Spec.Volumes = append(slices.Clone(c.Pod.Spec.Volumes), corev1.Volume{Name: name, VolumeSource: source})
		c.VolumeMounts = append(slices.Clone(c.VolumeMounts), corev1.VolumeMount{Name: name, MountPath: webhook.PodFolder})
	}
	first, err := t.readContainer()
	if err != nil {
		return err
	}
	t.volumes.unfilled = map[pod.Ref]map[string]string{}
	for _, ref := range first.Certificates() {
		t.volumes.unfilled[ref] = first.Data[ref]
	}
	root := sandbox.Root(t.place.Scratch)
	if err := errors.Join(os.MkdirAll(root+"/run", 0o755), os.MkdirAll(root+"/var", 0o755), os.Symlink("../run", root+"/var/run")); err != nil {
		return err
	}
	// Where the root has a folder already, the subject can add files to it.
	folders := []pod.Mount{{Path: "/tmp"}, {Path: t.Sandbox.Dir}, {Path: accountFolder, Files: account}}
	if err := errors.Join(writeMounts(root, folders), t.renewVolumes()); err != nil {
		return err
	}
	var sources []pod.Ref
	for _, m := range c.Mounts() {
		sources = append(sources, slices.DeleteFunc(m.Sources, func(ref pod.Ref) bool { return ref.Name == "" })...)
	}
	return errors.Join(t.follow(pod.ConfigMap, sources), t.follow(pod.Secret, sources))
}

func (t *trial) renewVolumes() error {
	t.volumes.mu.Lock()
	defer t.volumes.mu.Unlock()
	c, err := t.readContainer()
	if err != nil {
		return err
	}
	for ref, first := range t.volumes.unfilled {
		if maps.Equal(c.Data[ref], first) && t.webhooks.issued != nil {
			c.Data[ref] = t.webhooks.issued
		}
	}
	mounts := c.Mounts()
	for _, m := range mounts {
		for name, text := range m.Files {
			m.Files[name] = t.relocate(text)
		}
	}
	return writeMounts(sandbox.Root(t.place.Scratch), mounts)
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

// follow renews the volumes whenever one of their sources of a kind changes.
func (t *trial) follow(kind string, sources []pod.Ref) error {
	if !slices.ContainsFunc(sources, func(ref pod.Ref) bool { return ref.Kind == kind }) {
		return nil
	}
	list := listOf(kind)
	if err := t.admin.List(t.ctx, list, client.InNamespace(t.place.Namespace)); err != nil {
		return err
	}
	changes, err := watchtools.NewRetryWatcherWithContext(t.ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, from metav1.ListOptions) (watch.Interface, error) {
			return t.admin.Watch(ctx, listOf(kind), &client.ListOptions{Raw: &from, Namespace: t.place.Namespace})
		},
	})
	if err != nil {
		return err
	}
	t.tasks.Go(func() {
		for event := range changes.ResultChan() {
			if o, ok := event.Object.(client.Object); ok && slices.Contains(sources, pod.Ref{Kind: kind, Name: o.GetName()}) {
				if err := t.renewVolumes(); err != nil {
					t.abort(err)
				}
			}
		}
	})
	return nil
}
