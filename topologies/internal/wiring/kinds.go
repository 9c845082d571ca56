package wiring

import (
	"cmp"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/version"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(kubescheme.AddToScheme(scheme), v1.AddToScheme(scheme)))
	return scheme
}

// Kinds has, by name, the kinds that a topology can use: Kubernetes' own in their most stable version, the model's, and
// the custom ones.
func Kinds(custom map[string]string) map[string]schema.GroupVersionKind {
	kinds := map[string]schema.GroupVersionKind{}
	for gvk := range kubescheme.Scheme.AllKnownTypes() {
		best, seen := kinds[gvk.Kind]
		better := cmp.Or(version.CompareKubeAwareVersionStrings(gvk.Version, best.Version), len(best.Group)-len(gvk.Group)) > 0
		if (!seen || better) && kubescheme.Scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind+"List")) {
			kinds[gvk.Kind] = gvk
		}
	}
	for kind, apiVersion := range custom {
		kinds[kind] = schema.FromAPIVersionAndKind(apiVersion, kind)
	}
	kinds["Function"], kinds["Environment"] = v1.GroupVersion.WithKind("Function"), v1.GroupVersion.WithKind("Environment")
	return kinds
}

// object returns an empty one of a kind, in the form in which the manager's cache holds it.
func (e *executor) object(kind string) client.Object {
	gvk := Kinds(e.Config.Kinds)[kind]
	var obj client.Object = &unstructured.Unstructured{}
	if e.Config.Caches[kind].MetadataOnly {
		obj = &metav1.PartialObjectMetadata{}
	} else if typed, err := e.scheme.New(gvk); err == nil {
		obj = typed.(client.Object)
	}
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	return obj
}
