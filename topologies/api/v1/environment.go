package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Environment is a language runtime. Each has a pool of warm pods.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Environment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   EnvironmentSpec `json:"spec"`
	Status Status          `json:"status,omitzero"`
}

// EnvironmentList is a list of Environments.
//
// +kubebuilder:object:root=true
type EnvironmentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Environment `json:"items"`
}

// EnvironmentSpec is the desired state of an Environment.
type EnvironmentSpec struct {
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="version is immutable"
	Version int     `json:"version"`
	Runtime Runtime `json:"runtime"`
	// +kubebuilder:validation:Enum=single;infinite
	AllowedFunctionsPerContainer string `json:"allowedFunctionsPerContainer,omitempty"`
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Resources corev1.ResourceRequirements `json:"resources"`
	// Poolsize counts from version 3 on. Earlier versions get three pods.
	// +kubebuilder:validation:Minimum=0
	Poolsize int `json:"poolsize,omitempty"`
	// +kubebuilder:validation:Minimum=0
	TerminationGracePeriod int64 `json:"terminationGracePeriod,omitempty"`
	// +optional
	ImagePullSecret string `json:"imagepullsecret"`

	// The model reads none of the rest. They are here so that a full update keeps them.

	// +optional
	Builder Builder `json:"builder"`
	// +optional
	KeepArchive                  bool `json:"keeparchive"`
	AllowAccessToExternalNetwork bool `json:"allowAccessToExternalNetwork,omitempty"`
}

// Runtime describes the container that runs an Environment's Functions.
type Runtime struct {
	Image string `json:"image"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Container *corev1.Container `json:"container,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	PodSpec *corev1.PodSpec `json:"podspec,omitempty"`
}

// Builder describes the container that builds an Environment's packages.
type Builder struct {
	Image   string `json:"image,omitempty"`
	Command string `json:"command,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Container *corev1.Container `json:"container,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	PodSpec *corev1.PodSpec `json:"podspec,omitempty"`
}
