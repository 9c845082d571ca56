package objects

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/lists"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// Input is a kind of object that Functions refer to by name.
type Input struct {
	// Field names the cache index of these references.
	Field string
	// New returns an empty object of the kind.
	New        func() client.Object
	references func(*v1.Function) []v1.Reference
}

// ConfigMaps is the input that spec.configmaps refers to.
func ConfigMaps() Input {
	return Input{"spec.configmaps", func() client.Object { return &corev1.ConfigMap{} },
		func(fn *v1.Function) []v1.Reference { return fn.Spec.ConfigMaps }}
}

// Secrets is the input that spec.secrets refers to.
func Secrets() Input {
	return Input{"spec.secrets", func() client.Object { return &corev1.Secret{} },
		func(fn *v1.Function) []v1.Reference { return fn.Spec.Secrets }}
}

// Environments is the input that spec.environment refers to. Container Functions have none.
func Environments() Input {
	return Input{"spec.environment", func() client.Object { return &v1.Environment{} }, func(fn *v1.Function) []v1.Reference {
		if fn.Executor() == v1.ExecutorContainer || fn.Spec.Environment.Name == "" {
			return nil
		}
		return []v1.Reference{v1.Reference(fn.Spec.Environment)}
	}}
}

// Names returns the objects of this kind that a Function uses, all in its own namespace. It serves as the index function.
func (in Input) Names(obj client.Object) []string {
	fn := obj.(*v1.Function)
	local := lists.Filter(in.references(fn), func(r v1.Reference) bool { return r.Namespace == fn.Namespace })
	return lists.Map(local, func(r v1.Reference) string { return r.Name })
}
