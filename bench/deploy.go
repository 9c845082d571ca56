package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/pod"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

func isCore(o *unstructured.Unstructured, kinds ...string) bool {
	return o.GetAPIVersion() == "v1" && slices.Contains(kinds, o.GetKind())
}

// installs is true of the parts of an installation that the subject's trials use. Only a manager needs what runs.
func (s Subject) installs(o *unstructured.Unstructured) bool {
	if slices.Contains([]string{"Deployment", "StatefulSet", "Service"}, o.GetKind()) {
		return s.Manager != "" && (isCore(o, "Service") || runsPods(o))
	}
	return yamlfile.IsInstalled(o)
}

// addDeployed sorts an installation's objects into the subject's fields. What is there already wins, and then the last.
func (s *Subject) addDeployed(objects []*unstructured.Unstructured) error {
	for _, object := range slices.Backward(objects) {
		switch {
		case object.GetKind() == "CustomResourceDefinition":
			crd := &apiextensionsv1.CustomResourceDefinition{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil {
				return fmt.Errorf("the CRD %s: %w", object.GetName(), err)
			}
			s.CRDs = s.crdsOver([]*apiextensionsv1.CustomResourceDefinition{crd})
		case webhook.IsConfiguration(object):
			if !s.isAmong(object, s.Webhooks) {
				s.Webhooks = append(s.Webhooks, object)
			}
		case !s.isAmong(object, s.Deploy):
			s.Deploy = slices.Insert(s.Deploy, 0, object)
		}
	}
	return nil
}

func (s Subject) isAmong(o *unstructured.Unstructured, others []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(others, func(other *unstructured.Unstructured) bool {
		return o.GetKind() == other.GetKind() && o.GetName() == other.GetName() && s.namespaceOf(o) == s.namespaceOf(other)
	})
}

// deployed returns the objects of Deploy that nothing replaces, without those of [Subject.own]. On an existing cluster
// it returns only those that reach no further than their namespace.
func (s Subject) deployed(existing bool) manifests.List {
	return slices.DeleteFunc(slices.Clone(s.Deploy), func(o *unstructured.Unstructured) bool {
		return runsPods(o) || isCore(o, "Service") || existing && !isCore(o, "ServiceAccount", "ConfigMap", "Secret") ||
			s.isAmong(o, s.Manifests) || s.isAmong(o, s.Roles) ||
			isCore(o, "Secret") && o.GetName() == s.CertSecret && s.namespaceOf(o) == s.namespace()
	})
}

func (s Subject) namespace() string { return cmp.Or(s.Namespace, metav1.NamespaceDefault) }

// namespaceOf is where an object goes, if its kind has namespaces.
func (s Subject) namespaceOf(o *unstructured.Unstructured) string {
	return cmp.Or(o.GetNamespace(), s.namespace())
}

func runsPods(o *unstructured.Unstructured) bool {
	return o.GetAPIVersion() == "apps/v1" && (o.GetKind() == "Deployment" || o.GetKind() == "StatefulSet")
}

// container returns the manager's, which is empty if the subject has none. [Subject.checkManager] reports one that is missing.
func (s Subject) container() pod.Container {
	for _, owner := range manifests.Typed[appsv1.Deployment](manifests.List(s.Deploy).Where(s.isManager)...) {
		for i, c := range owner.Spec.Template.Spec.Containers {
			if s.Manager == owner.Name || s.Manager == owner.Name+"/"+c.Name {
				return pod.New(owner, i, s.namespace(), slices.Concat(s.Deploy, s.Manifests))
			}
		}
	}
	return pod.Container{}
}

// errNoManager says why Deploy has no container by the name of Manager.
func (s Subject) errNoManager() error {
	var names []string
	for _, o := range manifests.List(s.Deploy).Where(runsPods) {
		var owner appsv1.Deployment // A StatefulSet has the same template.
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &owner); err != nil && s.isManager(o) {
			return fmt.Errorf("the %s %s: %w", o.GetKind(), o.GetName(), err)
		}
		for _, c := range owner.Spec.Template.Spec.Containers {
			names = append(names, owner.Name+"/"+c.Name)
		}
	}
	if len(names) == 0 {
		return errors.New("manager needs deploy, with the operator's Deployment in it")
	}
	return yamlfile.Unknown("manager", s.Manager, names)
}

func (s Subject) isManager(o *unstructured.Unstructured) bool {
	name, _, _ := strings.Cut(s.Manager, "/")
	return runsPods(o) && o.GetName() == name
}

func (s Subject) checkManager() error {
	c := s.container()
	_, readable := c.Arguments()
	switch takesArgs := slices.Contains(s.Run, argsVariable); {
	case s.Manager != "" && c.Pod.Name == "":
		return s.errNoManager()
	case s.uses("Args") && (!takesArgs || s.Manager == ""):
		return errors.New(argsVariable + " needs manager, and must be a whole word of run")
	case takesArgs && !readable:
		return fmt.Errorf("a shell script starts the container %s, so write its arguments in run in place of %s", c.Name, argsVariable)
	}
	return nil
}

// own returns the manager's Deployment, with the account that it needs and its replicas, and the installation's Services.
func (s Subject) own() (objects []*unstructured.Unstructured) {
	for _, o := range s.Deploy {
		switch {
		case s.isAmong(o, s.Manifests):
		case s.isManager(o):
			objects = append(objects, s.missingAccount(cmp.Or(s.container().Pod.Spec.ServiceAccountName, "default"))...)
			o = o.DeepCopy()
			o.SetNamespace(s.namespace())
			_ = unstructured.SetNestedField(o.Object, int64(max(1, s.Replicas)), "spec", "replicas") // It has been read as a Deployment.
			objects = append(objects, o)
		case isCore(o, "Service") && s.namespaceOf(o) == s.namespace():
			// An address of the cluster that it was exported from would be refused.
			o = o.DeepCopy()
			if address, _, _ := unstructured.NestedString(o.Object, "spec", "clusterIP"); address != corev1.ClusterIPNone {
				unstructured.RemoveNestedField(o.Object, "spec", "clusterIP")
				unstructured.RemoveNestedField(o.Object, "spec", "clusterIPs")
			}
			objects = append(objects, o)
		}
	}
	return objects
}

// adoptEndpoints takes the readiness probe and the webhooks' port from the manager, unless the subject has its own.
// One process of several serves the webhooks only if their Service leads to it.
func (s *Subject) adoptEndpoints(alone bool) {
	c := s.container()
	if probe := c.ReadinessProbe; s.Ready.URL == "" && probe != nil && probe.HTTPGet != nil && c.Port(probe.HTTPGet.Port) != 0 {
		get := probe.HTTPGet
		s.Ready.URL = fmt.Sprintf("%s://127.0.0.1:%d/%s", strings.ToLower(cmp.Or(string(get.Scheme), "http")), c.Port(get.Port), strings.TrimPrefix(get.Path, "/"))
	}
	called := webhook.Services(s.CRDs, s.Webhooks)
	if s.Manager == "" || s.hasWebhookPort() || len(called) == 0 {
		return
	}
	if alone {
		s.WebhookPort = webhook.DefaultPort
	}
	for _, service := range manifests.Typed[corev1.Service](manifests.List(s.Deploy).Of("Service")...) {
		for _, p := range service.Spec.Ports {
			if p.Port == called[service.Name] && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(c.Pod.Labels)) {
				s.WebhookPort = cmp.Or(c.Port(p.TargetPort), int(p.Port))
			}
		}
	}
}
