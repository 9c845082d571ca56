package workload

import (
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/internal/crd"
)

// builtIn is a kind of Kubernetes' own that a workload can drive. It holds what the apiserver enforces in code, and
// so leaves out of its OpenAPI schemas.
type builtIn struct {
	apiVersion, kind, plural string
	// least is a valid object, in YAML's flow style, and mutable matches the fields that may be updated.
	least, mutable string
}

func builtIns() []builtIn {
	const (
		containers = "containers: [{name: app, image: 'example.invalid/app:1'}]"
		pods       = "spec: {template: {metadata: {labels: {app: example}}, spec: {" + containers + "}}}"
		job        = "spec: {parallelism: 1, template: {spec: {restartPolicy: Never, " + containers + "}}}"
		rollout    = `^spec\.replicas$|\.containers\.image$`
	)
	return []builtIn{
		{"apps/v1", "Deployment", "deployments", pods, rollout},
		{"v1", "ConfigMap", "configmaps", "data: {key: value1}", `^data\.`},
		{"v1", "Secret", "secrets", "stringData: {key: made-up-value1}", `^stringData\.`},
		{"v1", "Service", "services", "spec: {ports: [{port: 80}]}", `^spec\.ports\.port$`},
		{"v1", "Namespace", "namespaces", "", "^$"},
		// An update replaces the list of containers, and would drop the token's mount.
		{"v1", "Pod", "pods", "spec: {automountServiceAccountToken: false, " + containers + "}", `\.containers\.image$`},
		{"batch/v1", "Job", "jobs", job, `^spec\.parallelism$`},
		{"networking.k8s.io/v1", "Ingress", "ingresses", "spec: {rules: [{host: app1.example.invalid}]}", `^spec\.rules\.host$`},
		{"apps/v1", "StatefulSet", "statefulsets", pods, rollout},
		{"apps/v1", "DaemonSet", "daemonsets", pods, rollout},
		{"batch/v1", "CronJob", "cronjobs", "spec: {schedule: 0 0 1 1 *, jobTemplate: {" + job + "}}", `\.containers\.image$`},
		{"v1", "ServiceAccount", "serviceaccounts", "", "^$"},
		{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}", "^$"},
	}
}

// BuiltInKinds returns the resource of each kind of Kubernetes' own that a workload can drive.
func BuiltInKinds() map[string]schema.GroupResource {
	kinds := map[string]schema.GroupResource{}
	for _, b := range builtIns() {
		kinds[b.kind] = schema.GroupResource{Group: schema.FromAPIVersionAndKind(b.apiVersion, b.kind).Group, Resource: b.plural}
	}
	return kinds
}

// builtInOf is nil for any other kind. It allows for the groups that Kubernetes has retired, which old examples have.
func builtInOf(o *unstructured.Unstructured) *resource {
	for _, b := range builtIns() {
		if group := o.GroupVersionKind().Group; b.kind == o.GetKind() && (group == "" || scheme.Scheme.IsGroupRegistered(group)) {
			return &resource{
				kind: schema.FromAPIVersionAndKind(b.apiVersion, b.kind), plural: b.plural, namespaced: b.kind != "Namespace", stored: true,
				schema: crd.OrAny(nil), builtIn: &b,
			}
		}
	}
	return nil
}

// complete adds what an example leaves out, as those in documents do.
func (b *builtIn) complete(template map[string]any) {
	var least map[string]any
	data, _ := yaml.YAMLToJSON([]byte("{" + b.least + "}")) // The table's text is valid.
	_ = json.Unmarshal(data, &least)
	withDefaults(template, least)
	labels, found, _ := unstructured.NestedMap(template, "spec", "template", "metadata", "labels")
	if found && b.apiVersion == "apps/v1" {
		selected, _, _ := unstructured.NestedMap(template, "spec", "selector", "matchLabels")
		maps.Copy(labels, selected)
		put(template, []any{"spec", "template", "metadata", "labels"}, labels)
		withDefaults(template, map[string]any{"spec": map[string]any{"selector": map[string]any{"matchLabels": labels}}})
	}
	// Copies cannot share these.
	for _, f := range fieldsOf(template, crd.OrAny(nil)) {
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

// check decodes an object as the apiserver does.
func (b *builtIn) check(object any) error {
	_, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(asCEL(object)), nil, nil)
	return err
}

func (b *builtIn) mayChange(f field) bool {
	return regexp.MustCompile(b.mutable).MatchString(f.String())
}
