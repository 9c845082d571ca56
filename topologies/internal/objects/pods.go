package objects

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

const (
	portName     = "http-env"
	runtimePort  = 8888
	fetcherImage = "example.invalid/fission/fetcher"
)

// specializeRequest tells the fetcher what to load. It holds the Function's whole metadata, as Fission's does, so
// almost any rebuild rolls the pods.
type specializeRequest struct {
	Package          v1.PackageRef     `json:"package"`
	FunctionName     string            `json:"functionName"`
	Secrets          []v1.Reference    `json:"secretList"`
	ConfigMaps       []v1.Reference    `json:"configMapList"`
	FunctionMetadata metav1.ObjectMeta `json:"FunctionMetadata"`
	EnvVersion       int               `json:"envVersion"`
}

// RefreshPatch returns the strategic merge patch that brings the main container's version sum and image up to date.
func RefreshPatch(w Workload) []byte {
	type container struct {
		Name  string          `json:"name"`
		Image string          `json:"image,omitempty"`
		Env   []corev1.EnvVar `json:"env"`
	}
	main := container{Name: w.Function.Name, Env: []corev1.EnvVar{versionSum(w)}}
	if env := w.Environment; env != nil {
		main.Name, main.Image = env.Name, env.Spec.Runtime.Image
	}
	data, _ := json.Marshal(main) // API types always encode.
	return fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[%s]}}}}`, data)
}

func versionSum(w Workload) corev1.EnvVar {
	return corev1.EnvVar{Name: VersionSumVariable, Value: strconv.FormatInt(w.VersionSum, 10)}
}

func functionPod(w Workload) (template corev1.PodTemplateSpec) {
	fn := w.Function
	if w.Environment == nil {
		template = containerPod(fn)
	} else {
		request, _ := json.Marshal(specializeRequest{ // API types always encode.
			Package:          fn.Spec.Package.PackageRef,
			FunctionName:     fn.Spec.Package.FunctionName,
			Secrets:          fn.Spec.Secrets,
			ConfigMaps:       fn.Spec.ConfigMaps,
			FunctionMetadata: fn.ObjectMeta,
			EnvVersion:       w.Environment.Spec.Version,
		})
		template = runtimePod(w.Environment, []string{"-specialize-on-startup", "-specialize-request", string(request)})
	}
	main := &template.Spec.Containers[0]
	main.Env = append(main.Env, versionSum(w))
	main.Resources = overlay(main.Resources, fn.Spec.Resources)
	return template
}

func containerPod(fn *v1.Function) corev1.PodTemplateSpec {
	spec := fn.Spec.PodSpec.DeepCopy()
	main := &spec.Containers[0]
	for _, name := range ConfigMaps().Names(fn) {
		source := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
		main.EnvFrom = append(main.EnvFrom, corev1.EnvFromSource{ConfigMapRef: source})
	}
	for _, name := range Secrets().Names(fn) {
		source := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
		main.EnvFrom = append(main.EnvFrom, corev1.EnvFromSource{SecretRef: source})
	}
	return corev1.PodTemplateSpec{Spec: *spec}
}

// runtimePod returns an Environment's pod: the main container first, then the fetcher, then the user's own.
func runtimePod(env *v1.Environment, fetcherArgs []string) corev1.PodTemplateSpec {
	runtime := env.Spec.Runtime.DeepCopy()
	spec := cmp.Or(runtime.PodSpec, &corev1.PodSpec{})
	main := *cmp.Or(runtime.Container, &corev1.Container{})
	if i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == env.Name }); i >= 0 {
		main = spec.Containers[i]
		spec.Containers = slices.Delete(spec.Containers, i, i+1)
	}
	main.Name, main.Image = env.Name, runtime.Image
	main.Resources = overlay(main.Resources, env.Spec.Resources)
	if len(main.Ports) == 0 {
		main.Ports = []corev1.ContainerPort{{Name: portName, ContainerPort: runtimePort}}
	}
	fetcher := corev1.Container{
		Name:    "fetcher",
		Image:   fetcherImage,
		Command: []string{"/fetcher"},
		Args:    slices.Concat([]string{"-secret-dir", "/secrets", "-cfgmap-dir", "/configmaps"}, fetcherArgs, []string{"/userfunc"}),
	}
	for _, name := range []string{"userfunc", "secrets", "configmaps"} {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		fetcher.VolumeMounts = append(fetcher.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
	}
	main.VolumeMounts = append(main.VolumeMounts, fetcher.VolumeMounts...)
	spec.Containers = slices.Insert(spec.Containers, 0, main, fetcher)
	spec.TerminationGracePeriodSeconds = new(env.Spec.TerminationGracePeriod)
	if secret := env.Spec.ImagePullSecret; secret != "" {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: maps.Clone(env.Annotations)}, Spec: *spec}
}

func overlay(base, over corev1.ResourceRequirements) corev1.ResourceRequirements {
	merge := func(base, over corev1.ResourceList) corev1.ResourceList {
		merged := corev1.ResourceList{}
		maps.Copy(merged, base)
		maps.Copy(merged, over)
		return merged
	}
	base.Requests, base.Limits = merge(base.Requests, over.Requests), merge(base.Limits, over.Limits)
	return base
}
