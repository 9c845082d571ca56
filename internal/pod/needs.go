package pod

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
)

// Need is an object that a Pod cannot start without, and perhaps one of its keys.
type Need struct {
	Ref
	Key string
}

// Needs leaves out what is optional, what no container mounts, and what Kubernetes puts into every namespace.
func Needs(spec corev1.PodSpec) (needs []Need) {
	add := func(kind, name string, optional *bool, keys ...corev1.KeyToPath) {
		if name == "" || ptr.Deref(optional, false) || name == "default" || name == "kube-root-ca.crt" {
			return
		}
		for _, key := range append(slices.Clip(keys), corev1.KeyToPath{}) {
			needs = append(needs, Need{Ref{kind, name}, key.Key})
		}
	}
	add("ServiceAccount", spec.ServiceAccountName, nil)
	mounted := map[string]bool{}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, m := range c.VolumeMounts {
			mounted[m.Name] = true
		}
		for _, from := range c.EnvFrom {
			if r := from.ConfigMapRef; r != nil {
				add(ConfigMap, r.Name, r.Optional)
			} else if r := from.SecretRef; r != nil {
				add(Secret, r.Name, r.Optional)
			}
		}
		for _, v := range c.Env {
			if from := ptr.Deref(v.ValueFrom, corev1.EnvVarSource{}); from.ConfigMapKeyRef != nil {
				add(ConfigMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, corev1.KeyToPath{Key: from.ConfigMapKeyRef.Key})
			} else if r := from.SecretKeyRef; r != nil {
				add(Secret, r.Name, r.Optional, corev1.KeyToPath{Key: r.Key})
			}
		}
	}
	for _, v := range spec.Volumes {
		switch {
		case !mounted[v.Name]:
		case v.ConfigMap != nil:
			add(ConfigMap, v.ConfigMap.Name, v.ConfigMap.Optional, v.ConfigMap.Items...)
		case v.Secret != nil:
			add(Secret, v.Secret.SecretName, v.Secret.Optional, v.Secret.Items...)
		case v.PersistentVolumeClaim != nil:
			add("PersistentVolumeClaim", v.PersistentVolumeClaim.ClaimName, nil)
		case v.Projected != nil:
			for _, source := range v.Projected.Sources {
				if r := source.ConfigMap; r != nil {
					add(ConfigMap, r.Name, r.Optional, r.Items...)
				} else if r := source.Secret; r != nil {
					add(Secret, r.Name, r.Optional, r.Items...)
				}
			}
		}
	}
	return needs
}

// HasKey reports whether a ConfigMap or a Secret has a key.
func HasKey(object map[string]any, key string) bool {
	_, text, _ := unstructured.NestedFieldNoCopy(object, "data", key)
	_, binary, _ := unstructured.NestedFieldNoCopy(object, "binaryData", key)
	return text || binary
}

// HasPort reports whether a container of a Pod has a port of that name.
func HasPort(spec corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == name })
	})
}
