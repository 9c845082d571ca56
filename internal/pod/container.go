// Package pod works out what a kubelet would give a container: its arguments, variables and mounted files.
package pod

import (
	"cmp"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Container is one of a Pod's. The zero value has nothing.
type Container struct {
	corev1.Container
	Pod corev1.Pod
	// Data has the content of the ConfigMaps and Secrets that exist in the Pod's namespace.
	Data map[Ref]map[string]string
	// Token is that of the Pod's ServiceAccount.
	Token string
}

// New returns a container of a Deployment or a StatefulSet, whose Pod is named like that and runs among some objects.
func New(owner *appsv1.Deployment, container int, namespace string, objects []*unstructured.Unstructured) Container {
	template := owner.Spec.Template
	template.Name, template.Namespace = owner.Name, namespace
	c := Container{Container: template.Spec.Containers[container], Pod: corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}}
	c.Data = map[Ref]map[string]string{}
	for _, o := range objects {
		if kind := o.GetKind(); (kind == ConfigMap || kind == Secret) && o.GetAPIVersion() == "v1" && cmp.Or(o.GetNamespace(), namespace) == namespace {
			c.Data[Ref{kind, o.GetName()}] = DataOf(o)
		}
	}
	return c
}

// Ref names a ConfigMap or a Secret.
type Ref struct{ Kind, Name string }

// The kinds of a Ref.
const (
	ConfigMap = "ConfigMap"
	Secret    = "Secret"
)

// DataOf returns the decoded content of a ConfigMap or a Secret.
func DataOf(o *unstructured.Unstructured) map[string]string {
	encoded, plain := "binaryData", "data"
	if o.GetKind() == Secret {
		encoded, plain = "data", "stringData"
	}
	data := map[string]string{}
	for _, field := range []string{encoded, plain} {
		values, _ := o.Object[field].(map[string]any)
		for key, value := range values {
			data[key], _ = value.(string)
			if field == encoded {
				decoded, _ := base64.StdEncoding.DecodeString(data[key]) // The apiserver will name a value that is not base64.
				data[key] = string(decoded)
			}
		}
	}
	return data
}

var (
	shell   = regexp.MustCompile(`^(ba|a|da)?sh$`)
	wrapper = regexp.MustCompile(`^(tini|dumb-init|exec|--)$`)
)

// Arguments returns the words after the program's name. It is not ok if a script of more than one plain command starts it.
func (c Container) Arguments() (words []string, ok bool) {
	words, env := slices.Concat(c.Command, c.Args), c.Variables()
	for i, word := range words {
		words[i] = expand(word, env)
	}
	if len(words) > 2 && shell.MatchString(path.Base(words[0])) && strings.HasSuffix(words[1], "c") {
		script := strings.TrimSpace(strings.ReplaceAll(words[2], "\\\n", " "))
		if strings.ContainsAny(script, "\n;&|<>$`'\"\\") {
			return nil, false
		}
		words = strings.Fields(script)
	}
	for len(words) > 0 && wrapper.MatchString(path.Base(words[0])) {
		words = words[1:]
	}
	// With no command, the image's entry point is the program, unless the arguments start with a path.
	if len(words) > 0 && (len(c.Command) > 0 || path.IsAbs(words[0]) && !c.mounts(words[0])) {
		words = words[1:]
	}
	return words, true
}

// Port returns the number of a port that is given by its name or its number, or 0.
func (c Container) Port(port intstr.IntOrString) int {
	for _, p := range c.Ports {
		if port.Type == intstr.String && p.Name == port.StrVal {
			return int(p.ContainerPort)
		}
	}
	return port.IntValue()
}
