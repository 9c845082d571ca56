package v1

import (
	"cmp"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Function is code to run, and the choice of backend that runs it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fn
type Function struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   FunctionSpec `json:"spec"`
	Status Status       `json:"status,omitzero"`
}

// FunctionList is a list of Functions.
//
// +kubebuilder:object:root=true
type FunctionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Function `json:"items"`
}

// FunctionSpec is the desired state of a Function.
//
// +kubebuilder:validation:XValidation:rule="!has(self.InvokeStrategy.ExecutionStrategy) || self.InvokeStrategy.ExecutionStrategy.ExecutorType != 'container' || has(self.podspec)",message="a container Function needs a podspec"
type FunctionSpec struct {
	Environment EnvironmentReference `json:"environment"`
	Package     FunctionPackageRef   `json:"package"`
	// +nullable
	// +listType=map
	// +listMapKey=name
	Secrets []Reference `json:"secrets,omitempty"`
	// +nullable
	// +listType=map
	// +listMapKey=name
	ConfigMaps []Reference `json:"configmaps,omitempty"`
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Resources      corev1.ResourceRequirements `json:"resources"`
	InvokeStrategy InvokeStrategy              `json:"InvokeStrategy"`
	// IdleTimeout is the number of seconds without use after which the reaper acts.
	IdleTimeout *int `json:"idletimeout,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	PodSpec *corev1.PodSpec `json:"podspec,omitempty"`

	// The model reads none of the rest. They are here so that a full update keeps them.

	FunctionTimeout int  `json:"functionTimeout,omitempty"`
	Concurrency     int  `json:"concurrency,omitempty"`
	RequestsPerPod  int  `json:"requestsPerPod,omitempty"`
	OnceOnly        bool `json:"onceOnly,omitempty"`
	RetainPods      int  `json:"retainPods,omitempty"`
}

// EnvironmentReference names an Environment in the Function's namespace. A container Function has no name here.
// +kubebuilder:object:generate=false
type EnvironmentReference struct {
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`
}

// Reference names a Secret or a ConfigMap.
// +kubebuilder:object:generate=false
type Reference struct {
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// FunctionPackageRef names a Function's code and its entry point.
// +kubebuilder:object:generate=false
type FunctionPackageRef struct {
	// +optional
	PackageRef   PackageRef `json:"packageref"`
	FunctionName string     `json:"functionName,omitempty"`
}

// PackageRef names a Package. The executor never reads it, so it may dangle.
// +kubebuilder:object:generate=false
type PackageRef struct {
	// +optional
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name            string `json:"name,omitempty"`
	ResourceVersion string `json:"resourceversion,omitempty"`
}

// InvokeStrategy says how a Function is run.
type InvokeStrategy struct {
	// +optional
	ExecutionStrategy ExecutionStrategy `json:"ExecutionStrategy"`
	// +optional
	// +kubebuilder:validation:Enum="";execution
	StrategyType string `json:"StrategyType"`
}

// ExecutorType names a backend. Empty means [ExecutorPoolmgr].
//
// +kubebuilder:validation:Enum="";poolmgr;newdeploy;container
type ExecutorType string

// The backends.
const (
	ExecutorPoolmgr   ExecutorType = "poolmgr"
	ExecutorNewdeploy ExecutorType = "newdeploy"
	ExecutorContainer ExecutorType = "container"
)

// ExecutionStrategy chooses the backend and its scale. As in Fission, the rules read ExecutorType unguarded, so always send it.
//
// +kubebuilder:validation:XValidation:rule="!(self.ExecutorType in ['newdeploy', 'container']) || (has(self.MaxScale) && self.MaxScale > 0)",message="MaxScale must be above 0"
// +kubebuilder:validation:XValidation:rule="!(self.ExecutorType in ['newdeploy', 'container']) || !has(self.MinScale) || (self.MinScale >= 0 && (!has(self.MaxScale) || self.MinScale <= self.MaxScale))",message="MinScale must be between 0 and MaxScale"
// +kubebuilder:validation:XValidation:rule="!(self.ExecutorType in ['newdeploy', 'container']) || !has(self.TargetCPUPercent) || (self.TargetCPUPercent >= 0 && self.TargetCPUPercent <= 100)",message="TargetCPUPercent must be between 0 and 100"
type ExecutionStrategy struct {
	// +optional
	ExecutorType ExecutorType `json:"ExecutorType"`
	// +optional
	MinScale int `json:"MinScale"`
	// +optional
	MaxScale int `json:"MaxScale"`
	// +optional
	TargetCPUPercent int `json:"TargetCPUPercent"`
	// +optional
	SpecializationTimeout int `json:"SpecializationTimeout"`

	Metrics []autoscalingv2.MetricSpec `json:"hpaMetrics,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"hpaBehavior,omitempty"`
}

// Status is the observed state of a Function or an Environment.
type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Executor returns the backend that runs the Function, with the default applied.
func (f *Function) Executor() ExecutorType {
	return cmp.Or(f.Spec.InvokeStrategy.ExecutionStrategy.ExecutorType, ExecutorPoolmgr)
}
