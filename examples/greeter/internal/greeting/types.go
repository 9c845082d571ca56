// Package greeting is a small operator: it keeps a ConfigMap with a message for each Greeting.
//
// +groupName=examples.reconbench.test
// +versionName=v1
package greeting

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../config/crd/bases

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Greeting asks for a message.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Greeting struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// Spec says whom to greet.
type Spec struct {
	Name string `json:"name"`
}

// Status says how far the operator has come.
type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// GreetingList is a list of Greetings.
//
// +kubebuilder:object:root=true
type GreetingList struct { //nolint:revive // Kubernetes finds a list by its kind's name.
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Greeting `json:"items"`
}

// AddToScheme lets a client know Greetings.
func AddToScheme(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "examples.reconbench.test", Version: "v1"}
	scheme.AddKnownTypes(version, &Greeting{}, &GreetingList{})
	metav1.AddToGroupVersion(scheme, version)
}
