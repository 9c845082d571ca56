package workload

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// foreignKind says how to make an object that belongs to nobody, starts nothing and selects nothing.
type foreignKind struct {
	apiVersion, kind, resource string
	body                       string // the rest of the object, in YAML's flow style
}

func (k foreignKind) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: schema.FromAPIVersionAndKind(k.apiVersion, k.kind).Group, Resource: k.resource}
}

func (k foreignKind) setName() string { return "foreign_" + identifier(k.kind) }

// foreignKinds are those of which a cluster has many, in namespaces.
func foreignKinds() []foreignKind {
	const (
		// The gate keeps a Pod from ever being scheduled.
		podSpec  = "schedulingGates: [{name: example.invalid/never}], containers: [{name: app, image: example.invalid/app}]"
		selector = "{matchLabels: {foreign: none}}"
		pods     = "selector: " + selector + ", template: {metadata: {labels: {foreign: none}}, spec: {" + podSpec
		job      = "template: {spec: {restartPolicy: Never, " + podSpec + "}}"
		rbac     = "rbac.authorization.k8s.io"
	)
	return []foreignKind{
		{"v1", "Pod", "pods", "spec: {" + podSpec + "}"},
		{"v1", "ConfigMap", "configmaps", "data: {key: value}"},
		{"v1", "Secret", "secrets", "stringData: {key: value}"},
		{"v1", "Service", "services", "spec: {clusterIP: None, ports: [{port: 80}]}"},
		{"v1", "ServiceAccount", "serviceaccounts", "automountServiceAccountToken: false"},
		{"v1", "Endpoints", "endpoints", "subsets: []"},
		{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", `spec: {storageClassName: "", selector: ` + selector + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"},
		{"apps/v1", "Deployment", "deployments", "spec: {replicas: 0, " + pods + "}}}"},
		{"apps/v1", "StatefulSet", "statefulsets", "spec: {replicas: 0, " + pods + "}}}"},
		{"apps/v1", "ReplicaSet", "replicasets", "spec: {replicas: 0, " + pods + "}}}"},
		{"apps/v1", "DaemonSet", "daemonsets", "spec: {" + pods + ", nodeSelector: {foreign: none}}}}"},
		{"batch/v1", "Job", "jobs", "spec: {suspend: true, " + job + "}"},
		{"batch/v1", "CronJob", "cronjobs", `spec: {suspend: true, schedule: "@yearly", jobTemplate: {spec: {` + job + "}}}"},
		{"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", "spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: foreign-none}}"},
		{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", "spec: {maxUnavailable: 1, selector: " + selector + "}"},
		{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices", "addressType: IPv4, endpoints: []"},
		{"networking.k8s.io/v1", "Ingress", "ingresses", `spec: {ingressClassName: foreign-none, rules: [{host: "${name}.example.invalid"}]}`},
		{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", "spec: {podSelector: " + selector + "}"},
		{rbac + "/v1", "Role", "roles", "rules: []"},
		{rbac + "/v1", "RoleBinding", "rolebindings", "roleRef: {apiGroup: " + rbac + ", kind: Role, name: foreign-none}"},
	}
}

// childKind is a kind of child that a workload deletes, and edits if there is a patch for that.
type childKind struct {
	kind     schema.GroupVersionKind
	resource string
	// stage orders the deletions. They settle apart, since a reconcile for one kind restores the others too.
	stage int
	edit  string
}

// stages is how many there are.
const stages = 3

func (k childKind) name() string { return identifier(k.kind.Kind) }

// childKinds leaves out Secrets and claims, which hold what an operator cannot make again.
func (d *Draft) childKinds() []childKind {
	const scale = `{spec: {replicas: "${child.spec.replicas + 1}"}}`
	of := schema.FromAPIVersionAndKind
	kinds := []childKind{
		{of("apps/v1", "Deployment"), "deployments", 0, scale},
		{of("apps/v1", "StatefulSet"), "statefulsets", 0, scale},
		{of("apps/v1", "ReplicaSet"), "replicasets", 0, scale},
		{of("apps/v1", "DaemonSet"), "daemonsets", 0, "{spec: {minReadySeconds: 1}}"},
		{of("batch/v1", "CronJob"), "cronjobs", 0, `{spec: {schedule: "@yearly"}}`},
		{of("batch/v1", "Job"), "jobs", 0, ""},
		{of("v1", "Pod"), "pods", 0, ""},
		{of("v1", "Service"), "services", 1, "{spec: {sessionAffinity: ClientIP}}"},
		{of("v1", "ConfigMap"), "configmaps", 2, "{data: {edited: by-hand}}"},
	}
	own := d.ownKinds()
	for _, r := range own[:min(len(own), 2*mostSets)] {
		k := childKind{kind: r.kind, resource: r.plural}
		if !slices.ContainsFunc(kinds, func(other childKind) bool { return other.name() == k.name() }) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}
