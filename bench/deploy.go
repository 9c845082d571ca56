package bench

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// reader returns the objects at a path.
type reader func(path string) ([]*unstructured.Unstructured, error)

// only passes over other kinds, such as the Service that stands beside the webhooks of a kubebuilder project.
func only(wanted func(*unstructured.Unstructured) bool, read reader) reader {
	return func(path string) ([]*unstructured.Unstructured, error) {
		objects, err := read(path)
		return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return !wanted(o) }), err
	}
}

func isRBAC(o *unstructured.Unstructured) bool { return o.GroupVersionKind().Group == rbacv1.GroupName }
func isCRD(o *unstructured.Unstructured) bool  { return o.GetKind() == "CustomResourceDefinition" }

func isCore(o *unstructured.Unstructured, kinds ...string) bool {
	return o.GetAPIVersion() == "v1" && slices.Contains(kinds, o.GetKind())
}

// isConfined is true of the parts of an installation that reach no further than their namespace.
func isConfined(o *unstructured.Unstructured) bool {
	return isCore(o, "ServiceAccount", "ConfigMap", "Secret")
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
		case isCRD(object):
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

// deployed returns the objects of Deploy that nothing replaces, without those of [Subject.own]. On an existing cluster, none that grants a right.
func (s Subject) deployed(existing bool) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(s.Deploy), func(o *unstructured.Unstructured) bool {
		return runsPods(o) || isCore(o, "Service") || existing && !isConfined(o) || s.isAmong(o, s.Manifests) || s.isAmong(o, s.Roles) ||
			isCore(o, "Secret") && o.GetName() == s.CertSecret && s.namespaceOf(o) == s.namespace()
	})
}
