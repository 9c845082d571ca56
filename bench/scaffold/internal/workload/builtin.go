package workload

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

// builtIns returns the kinds of Kubernetes' own that a workload uses. Objects and patches are in YAML's flow style.
// Secrets and claims are never deleted as children, since they hold what an operator cannot make again.
func builtIns() []*resource {
	const (
		containers = "containers: [{name: app, image: 'example.invalid/app:1'}]"
		pods       = "spec: {template: {metadata: {labels: {app: example}}, spec: {" + containers + "}}}"
		job        = "spec: {parallelism: 1, template: {spec: {restartPolicy: Never, " + containers + "}}}"

		image, nothing = `\.containers\.image$`, "^$"
		rollout        = `^spec\.replicas$|` + image
		scale          = `{spec: {replicas: "${child.spec.replicas + 1}"}}`

		// The gate keeps a Pod from ever being scheduled.
		gated      = "schedulingGates: [{name: example.invalid/never}], containers: [{name: app, image: example.invalid/app}]"
		selector   = "{matchLabels: {foreign: none}}"
		gatedPods  = "selector: " + selector + ", template: {metadata: {labels: {foreign: none}}, spec: {" + gated
		gatedJob   = "template: {spec: {restartPolicy: Never, " + gated + "}}"
		noReplicas = "spec: {replicas: 0, " + gatedPods + "}}}"
		rbac       = "rbac.authorization.k8s.io"
	)
	of := schema.FromAPIVersionAndKind
	all := []*resource{
		{kind: of("apps/v1", "Deployment"), minimal: pods, mutable: rollout, foreign: noReplicas, deletedIn: deleteWorkloads, edit: scale},
		{kind: of("apps/v1", "StatefulSet"), minimal: pods, mutable: rollout, foreign: noReplicas, deletedIn: deleteWorkloads, edit: scale},
		{kind: of("apps/v1", "ReplicaSet"), foreign: noReplicas, deletedIn: deleteWorkloads, edit: scale},
		{
			kind: of("apps/v1", "DaemonSet"), minimal: pods, mutable: rollout, foreign: "spec: {" + gatedPods + ", nodeSelector: {foreign: none}}}}",
			deletedIn: deleteWorkloads, edit: "{spec: {minReadySeconds: 1}}",
		}, {
			kind: of("batch/v1", "CronJob"), minimal: "spec: {schedule: 0 0 1 1 *, jobTemplate: {" + job + "}}", mutable: image,
			foreign:   `spec: {suspend: true, schedule: "@yearly", jobTemplate: {spec: {` + gatedJob + "}}}",
			deletedIn: deleteWorkloads, edit: `{spec: {schedule: "@yearly"}}`,
		},
		{kind: of("batch/v1", "Job"), minimal: job, mutable: `^spec\.parallelism$`, foreign: "spec: {suspend: true, " + gatedJob + "}", deletedIn: deleteWorkloads},
		{
			// An update replaces the list of containers, and would drop the token's mount.
			kind: of("v1", "Pod"), minimal: "spec: {automountServiceAccountToken: false, " + containers + "}", mutable: image,
			foreign: "spec: {" + gated + "}", deletedIn: deleteWorkloads,
		}, {
			kind: of("v1", "Service"), minimal: "spec: {ports: [{port: 80}]}", mutable: `^spec\.ports\.port$`,
			foreign: "spec: {clusterIP: None, ports: [{port: 80}]}", deletedIn: deleteServices, edit: "{spec: {sessionAffinity: ClientIP}}",
		}, {
			kind: of("v1", "ConfigMap"), minimal: "data: {key: value1}", mutable: `^data\.`,
			foreign: "data: {key: value}", deletedIn: deleteConfigMaps, edit: "{data: {edited: by-hand}}",
		}, {
			kind: of("v1", "PersistentVolumeClaim"), minimal: "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}", mutable: nothing,
			foreign: `spec: {storageClassName: "", selector: ` + selector + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}",
		}, {
			kind: of("networking.k8s.io/v1", "Ingress"), minimal: "spec: {rules: [{host: app1.example.invalid}]}", mutable: `^spec\.rules\.host$`,
			foreign: `spec: {ingressClassName: foreign-none, rules: [{host: "${name}.example.invalid"}]}`,
		},
		{kind: of("v1", "Secret"), minimal: "stringData: {key: made-up-value1}", mutable: `^stringData\.`, foreign: "stringData: {key: value}"},
		{kind: of("v1", "ServiceAccount"), mutable: nothing, foreign: "automountServiceAccountToken: false"},
		{kind: of("v1", "Namespace"), mutable: nothing},
		{kind: of("v1", "Endpoints"), foreign: "subsets: []"},
		{kind: of("autoscaling/v2", "HorizontalPodAutoscaler"), foreign: "spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: foreign-none}}"},
		{kind: of("policy/v1", "PodDisruptionBudget"), foreign: "spec: {maxUnavailable: 1, selector: " + selector + "}"},
		{kind: of("discovery.k8s.io/v1", "EndpointSlice"), foreign: "addressType: IPv4, endpoints: []"},
		{kind: of("networking.k8s.io/v1", "NetworkPolicy"), foreign: "spec: {podSelector: " + selector + "}"},
		{kind: of(rbac+"/v1", "Role"), foreign: "rules: []"},
		{kind: of(rbac+"/v1", "RoleBinding"), foreign: "roleRef: {apiGroup: " + rbac + ", kind: Role, name: foreign-none}"},
	}
	for _, r := range all {
		plural, _ := meta.UnsafeGuessKindToResource(r.kind) // It is right for these.
		r.plural, r.namespaced, r.stored, r.schema = plural.Resource, r.kind.Kind != "Namespace", true, crd.OrAny(nil)
	}
	return all
}

func foreignKinds() []*resource {
	return lists.Filter(builtIns(), func(r *resource) bool { return r.foreign != "" })
}

// childKinds returns the kinds of child that a workload deletes: some built-in ones, and the operator's own.
func (d *Draft) childKinds() (kinds []*resource) {
	for _, r := range append(builtIns(), lists.First(d.ownKinds(), 2*mostSets)...) {
		if r.deletedIn != "" && !slices.ContainsFunc(kinds, func(other *resource) bool { return other.name() == r.name() }) {
			kinds = append(kinds, r)
		}
	}
	return kinds
}

// BuiltInKinds returns the resource of each kind of Kubernetes' own that a workload can drive.
func BuiltInKinds() map[string]schema.GroupResource {
	kinds := map[string]schema.GroupResource{}
	for _, r := range builtIns() {
		if r.mutable != "" {
			kinds[r.kind.Kind] = r.groupResource()
		}
	}
	return kinds
}

// builtInOf is nil for any other kind. It allows for the groups that Kubernetes has retired, which old examples have.
func builtInOf(kind schema.GroupVersionKind) *resource {
	found, _ := lists.Find(builtIns(), func(r *resource) bool {
		return r.kind.Kind == kind.Kind && r.mutable != "" && (kind.Group == "" || scheme.Scheme.IsGroupRegistered(kind.Group))
	})
	return found
}

// complete adds what an example leaves out, as those in documents do.
func (r *resource) complete(template map[string]any) {
	var minimal map[string]any
	data, _ := yaml.YAMLToJSON([]byte("{" + r.minimal + "}")) // The table's text is valid.
	_ = json.Unmarshal(data, &minimal)
	withDefaults(template, minimal)
	labels, found, _ := unstructured.NestedMap(template, "spec", "template", "metadata", "labels")
	if found && r.kind.Group == "apps" {
		selected, _, _ := unstructured.NestedMap(template, "spec", "selector", "matchLabels")
		maps.Copy(labels, selected)
		put(template, []any{"spec", "template", "metadata", "labels"}, labels)
		withDefaults(template, map[string]any{"spec": map[string]any{"selector": map[string]any{"matchLabels": labels}}})
	}
	// Copies cannot share these.
	for _, f := range fieldsOf(template, nil) {
		if f.key() == "nodePort" || strings.HasPrefix(f.key(), "clusterIP") && f.value != "None" {
			put(template, f.place, nil)
		}
	}
}

// withDefaults fills in what a value lacks. A list's first default serves for each of its items.
func withDefaults(value, defaults any) any {
	switch d := defaults.(type) {
	case map[string]any:
		if entries, ok := value.(map[string]any); ok {
			for key := range d {
				entries[key] = withDefaults(entries[key], d[key])
			}
		}
	case []any:
		items, _ := value.([]any)
		for i := range items {
			items[i] = withDefaults(items[i], d[0])
		}
	}
	if value == nil {
		return defaults
	}
	return value
}
