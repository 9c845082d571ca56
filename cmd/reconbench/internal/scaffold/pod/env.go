package pod

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Placeholder stands for a value that the deployment lacks, or that must not be copied.
const Placeholder = "placeholder"

// readEnv follows the kubelet: envFrom first, then env in order, where a value can name the variables before it.
func (c *converter) readEnv() {
	for _, from := range c.Container.EnvFrom {
		var data map[string]string
		if ref := from.ConfigMapRef; ref != nil {
			data = c.lookUp(Ref{"ConfigMap", ref.Name}, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			data = c.lookUp(Ref{"Secret", ref.Name}, ref.Optional)
		}
		for key, value := range data {
			c.Env[from.Prefix+key] = value
		}
	}
	for _, v := range c.Container.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			c.Env[v.Name] = expand(v.Value, c.Env)
		case from.FieldRef != nil:
			c.Env[v.Name] = c.field(from.FieldRef.FieldPath)
		case from.ResourceFieldRef != nil:
			c.Env[v.Name] = c.resource(from.ResourceFieldRef)
		case from.ConfigMapKeyRef != nil:
			c.setFromKey(v.Name, Ref{"ConfigMap", from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
		case from.SecretKeyRef != nil:
			c.setFromKey(v.Name, Ref{"Secret", from.SecretKeyRef.Name}, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
		default:
			c.note("Left out the variable %s, whose source init cannot read. Add it to env.", v.Name)
		}
	}
}

func (c *converter) lookUp(ref Ref, optional *bool) map[string]string {
	data, found := c.Data[ref]
	if !found && !ptr.Deref(optional, false) {
		c.note("The container needs the %s %s, which the deployment lacks. Add its content to env or files.", ref.Kind, ref.Name)
	}
	return data
}

func (c *converter) setFromKey(name string, ref Ref, key string, optional *bool) {
	if value, found := c.Data[ref][key]; found {
		c.Env[name] = value
	} else if !ptr.Deref(optional, false) {
		c.Env[name] = Placeholder
		c.note("%s is a placeholder, because the deployment has no %s %s with the key %s.", name, ref.Kind, ref.Name, key)
	}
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
func (c *converter) field(path string) string {
	path, key, single := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch path {
	case "metadata.namespace":
		return OwnNamespace
	case "metadata.name":
		return c.Name + "-0"
	case "metadata.uid":
		return "00000000-0000-0000-0000-000000000000"
	case "spec.serviceAccountName":
		return cmp.Or(c.Template.Spec.ServiceAccountName, "default")
	case "spec.nodeName":
		return "localhost"
	case "metadata.labels", "metadata.annotations":
		values := c.Template.Labels
		if path == "metadata.annotations" {
			values = c.Template.Annotations
		}
		if single {
			return values[key]
		}
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			lines = append(lines, name+"="+strconv.Quote(values[name]))
		}
		return strings.Join(lines, "\n")
	}
	return loopback // The other fields are the addresses of the Pod and its node.
}

// resource returns a request or a limit in units of the divisor, rounded up.
func (c *converter) resource(ref *corev1.ResourceFieldSelector) string {
	list, name, _ := strings.Cut(ref.Resource, ".")
	amount := c.Container.Resources.Limits[corev1.ResourceName(name)]
	if request, found := c.Container.Resources.Requests[corev1.ResourceName(name)]; found && list == "requests" {
		amount = request
	}
	divisor := cmp.Or(ref.Divisor.MilliValue(), 1000)
	return strconv.FormatInt((amount.MilliValue()+divisor-1)/divisor, 10)
}

var (
	// A trial sets these, or they would lead away from its cluster.
	reserved     = regexp.MustCompile(`^(KUBECONFIG|KUBERNETES_(SERVICE_(HOST|PORT)|MASTER)|GOMAXPROCS|GOMEMLIMIT|GOGC|HOME|PATH|TMPDIR)$`)
	ownNamespace = regexp.MustCompile(`^(MY_)?(POD|OPERATOR|CONTROLLER|SYSTEM|RUNTIME)_NAMESPACE$`)
)

// WebhookSwitch is the variable by which kubebuilder's projects turn their webhooks on and off.
const WebhookSwitch = "ENABLE_WEBHOOKS"

func (c *converter) adaptEnv() {
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if reserved.MatchString(name) {
			delete(c.Env, name)
		} else {
			c.Env[name] = c.adapt(name, "", c.Env[name])
		}
	}
	// In a Pod, a program can fall back on the namespace file of its ServiceAccount.
	for name := range c.Program.Variables {
		if ownNamespace.MatchString(name) {
			c.Env[name] = cmp.Or(c.Env[name], OwnNamespace)
		}
	}
	if _, set := c.Env[WebhookSwitch]; !set && c.Program.Texts[WebhookSwitch] {
		c.Env[WebhookSwitch] = strconv.FormatBool(c.Webhooks)
	}
}

// addVariables makes the settings that are still open, where the program reads a variable for them.
func (c *converter) addVariables() {
	for _, name := range slices.Sorted(maps.Keys(c.Program.Variables)) {
		for _, r := range rules {
			if r.matches(name, "") && c.wanted(r) && !c.Controls[r.controls[0]] && !reserved.MatchString(name) {
				c.Env[name] = c.apply(r)
			}
		}
	}
}
