package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/pod"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// argsVariable is the word of Run that stands for the manager's arguments.
const argsVariable = "{{.Args}}"

func runsPods(o *unstructured.Unstructured) bool {
	return o.GetAPIVersion() == "apps/v1" && (o.GetKind() == "Deployment" || o.GetKind() == "StatefulSet")
}

// container returns the one that Manager names, which is empty if there is no Manager.
func (s Subject) container() (pod.Container, error) {
	if s.Manager == "" {
		return pod.Container{}, nil
	}
	var names []string
	for _, o := range slices.DeleteFunc(slices.Clone(s.Deploy), func(o *unstructured.Unstructured) bool { return !runsPods(o) }) {
		var owner appsv1.Deployment // A StatefulSet has the same template.
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &owner); err != nil && s.isManager(o) {
			return pod.Container{}, fmt.Errorf("the %s %s: %w", o.GetKind(), o.GetName(), err)
		}
		template := owner.Spec.Template
		template.Name, template.Namespace = owner.Name, s.namespace()
		for _, c := range template.Spec.Containers {
			if names = append(names, owner.Name+"/"+c.Name); s.Manager == owner.Name || s.Manager == names[len(names)-1] {
				return pod.Container{Container: c, Pod: corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, Data: s.data()}, nil
			}
		}
	}
	if len(names) == 0 {
		return pod.Container{}, errors.New("manager needs deploy, with the operator's Deployment in it")
	}
	return pod.Container{}, yamlfile.Unknown("manager", s.Manager, names)
}

func (s Subject) isManager(o *unstructured.Unstructured) bool {
	name, _, _ := strings.Cut(s.Manager, "/")
	return runsPods(o) && o.GetName() == name
}

// data returns the ConfigMaps and Secrets that the manager's Pod will find.
func (s Subject) data() map[pod.Ref]map[string]string {
	data := map[pod.Ref]map[string]string{}
	for _, o := range slices.Concat(s.Deploy, s.Manifests) {
		if isCore(o, pod.ConfigMap, pod.Secret) && s.namespaceOf(o) == s.namespace() {
			data[pod.Ref{Kind: o.GetKind(), Name: o.GetName()}] = pod.DataOf(o)
		}
	}
	return data
}

func (s Subject) checkManager() error {
	c, err := s.container()
	_, readable := c.Arguments()
	switch takesArgs := slices.Contains(s.Run, argsVariable); {
	case err != nil:
		return err
	case s.uses("Args") && (!takesArgs || s.Manager == ""):
		return errors.New(argsVariable + " needs manager, and must be a whole word of run")
	case takesArgs && !readable:
		return fmt.Errorf("a shell script starts the container %s, so write its arguments in run in place of %s", c.Name, argsVariable)
	}
	return nil
}

// own returns the manager's Deployment, with the account that it needs and one replica, and the installation's Services.
func (s Subject) own() (objects []*unstructured.Unstructured) {
	for _, o := range s.Deploy {
		switch {
		case s.isAmong(o, s.Manifests):
		case s.isManager(o):
			c, _ := s.container() // The subject has been validated.
			account := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ServiceAccount"}}
			if account.SetName(cmp.Or(c.Pod.Spec.ServiceAccountName, "default")); !s.isAmong(account, slices.Concat(s.Deploy, s.Manifests)) {
				objects = append(objects, account)
			}
			o = o.DeepCopy()
			o.SetNamespace(s.namespace())
			_ = unstructured.SetNestedField(o.Object, int64(1), "spec", "replicas") // It has been read as a Deployment.
			objects = append(objects, o)
		case isCore(o, "Service") && s.namespaceOf(o) == s.namespace():
			// An address of the cluster that it was exported from would be refused.
			if o = o.DeepCopy(); typedService(o).Spec.ClusterIP != corev1.ClusterIPNone {
				unstructured.RemoveNestedField(o.Object, "spec", "clusterIP")
				unstructured.RemoveNestedField(o.Object, "spec", "clusterIPs")
			}
			objects = append(objects, o)
		}
	}
	return objects
}

func typedService(o *unstructured.Unstructured) (service corev1.Service) {
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &service) // The apiserver will refuse a malformed one.
	return service
}

// adoptEndpoints takes the readiness probe and the webhooks' port from the manager, unless the subject has its own.
func (s *Subject) adoptEndpoints() {
	c, _ := s.container() // It has been checked.
	if probe := c.ReadinessProbe; s.Ready.URL == "" && probe != nil && probe.HTTPGet != nil && c.Port(probe.HTTPGet.Port) != 0 {
		get := probe.HTTPGet
		s.Ready.URL = fmt.Sprintf("%s://127.0.0.1:%d/%s", strings.ToLower(cmp.Or(string(get.Scheme), "http")), c.Port(get.Port), strings.TrimPrefix(get.Path, "/"))
	}
	called := webhook.Services(s.CRDs, s.Webhooks)
	if s.Manager == "" || s.hasWebhookPort() || len(called) == 0 {
		return
	}
	s.WebhookPort = webhook.DefaultPort
	for _, o := range s.Deploy {
		port, isCalled := called[o.GetName()]
		if !isCore(o, "Service") || !isCalled {
			continue
		}
		service := typedService(o).Spec
		for _, p := range service.Ports {
			if p.Port == port && labels.SelectorFromSet(service.Selector).Matches(labels.Set(c.Pod.Labels)) {
				s.WebhookPort = cmp.Or(c.Port(p.TargetPort), int(p.Port))
			}
		}
	}
}

// withArguments puts the manager's arguments at a place in a command, without the flags that the command sets itself.
func withArguments(command []string, at int, args []string) []string {
	own := map[string]string{}
	for _, word := range command {
		if name, value, _ := strings.Cut(word, "="); strings.HasPrefix(name, "-") {
			own[strings.TrimLeft(name, "-")] = value
		}
	}
	var kept, operands []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, operands = args[:i], args[i:]
	}
	for i := 0; i < len(args); i++ {
		name, _, joined := strings.Cut(args[i], "=")
		switch value, replaced := own[strings.TrimLeft(name, "-")]; {
		case !replaced || !strings.HasPrefix(name, "-"):
			kept = append(kept, args[i])
		case !joined && value != "true" && value != "false" && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			i++ // its value
		}
	}
	return slices.Concat(command[:at], kept, command[at+1:], operands)
}
