// Package v1 holds the fission.io/v1 Function and Environment types.
//
// They are wire-compatible with Fission's, down to the zero values that a typed client sends, so that a full update
// through them changes an object exactly when one through Fission's own types would. Types that an assignment
// copies whole have no DeepCopy.
//
// +kubebuilder:object:generate=true
// +groupName=fission.io
package v1

//go:generate go tool controller-gen object crd:maxDescLen=0 paths=. output:crd:dir=crds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "fission.io", Version: "v1"}

// AddToScheme registers the types of this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Function{}, &FunctionList{}, &Environment{}, &EnvironmentList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
