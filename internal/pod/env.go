package pod

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/secret"
)

// Placeholder stands for a value that the installation leaves to its user.
const Placeholder = secret.Placeholder

// Variables follows the kubelet: envFrom first, then env in order, where a value can name the variables before it.
func (c Container) Variables() map[string]string {
	env := map[string]string{}
	fromKey := func(name string, ref Ref, key string, optional *bool) {
		if value, found := c.Data[ref][key]; found {
			env[name] = value
		} else if !ptr.Deref(optional, false) {
			env[name] = Placeholder
		}
	}
	for _, from := range c.EnvFrom {
		var data map[string]string
		if ref := from.ConfigMapRef; ref != nil {
			data = c.Data[Ref{ConfigMap, ref.Name}]
		} else if ref := from.SecretRef; ref != nil {
			data = c.Data[Ref{Secret, ref.Name}]
		}
		for key, value := range data {
			env[from.Prefix+key] = value
		}
	}
	for _, v := range c.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			env[v.Name] = expand(v.Value, env)
		case from.FieldRef != nil:
			env[v.Name] = c.field(from.FieldRef.FieldPath)
		case from.ResourceFieldRef != nil:
			env[v.Name] = c.resource(from.ResourceFieldRef)
		case from.ConfigMapKeyRef != nil:
			fromKey(v.Name, Ref{ConfigMap, from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
		case from.SecretKeyRef != nil:
			fromKey(v.Name, Ref{Secret, from.SecretKeyRef.Name}, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
		}
	}
	return env
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as Kubernetes does: $$ is a dollar sign, and an unknown name stays as it is.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, found := env[match[2:len(match)-1]]; found {
			return value
		}
		return match
	})
}

// field is the downward API.
func (c Container) field(path string) string {
	path, key, single := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch path {
	case "metadata.namespace":
		return c.Pod.Namespace
	case "metadata.name":
		return c.Pod.Name
	case "metadata.uid":
		return string(c.Pod.UID)
	case "spec.serviceAccountName":
		return cmp.Or(c.Pod.Spec.ServiceAccountName, "default")
	case "spec.nodeName":
		return cmp.Or(c.Pod.Spec.NodeName, "localhost")
	case "status.podIP", "status.podIPs":
		return cmp.Or(c.Pod.Status.PodIP, "127.0.0.1")
	case "metadata.labels", "metadata.annotations":
		values := c.Pod.Labels
		if path == "metadata.annotations" {
			values = c.Pod.Annotations
		}
		if single {
			return values[key]
		}
		lines := lists.Map(slices.Sorted(maps.Keys(values)), func(name string) string { return name + "=" + strconv.Quote(values[name]) })
		return strings.Join(lines, "\n")
	}
	return cmp.Or(c.Pod.Status.HostIP, "127.0.0.1")
}

// resource returns a request or a limit in units of the divisor, rounded up. Where there is no limit, a kubelet gives
// its Node's size.
func (c Container) resource(ref *corev1.ResourceFieldSelector) string {
	list, name, _ := strings.Cut(ref.Resource, ".")
	amount, limited := c.Resources.Limits[corev1.ResourceName(name)]
	if request, found := c.Resources.Requests[corev1.ResourceName(name)]; list == "requests" && (found || !limited) {
		amount = request
	} else if !limited && name == "cpu" {
		amount = resource.MustParse("2")
	} else if !limited {
		amount = resource.MustParse("64Gi")
	}
	divisor := cmp.Or(ref.Divisor.MilliValue(), 1000)
	return strconv.FormatInt((amount.MilliValue()+divisor-1)/divisor, 10)
}
