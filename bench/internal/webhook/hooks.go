package webhook

import (
	"bytes"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/lists"
)

// clientConfig has the same fields for admission as for conversion.
type clientConfig = apiextensionsv1.WebhookClientConfig

// IsConfiguration reports whether an object configures admission webhooks.
func IsConfiguration(object *unstructured.Unstructured) bool {
	return strings.HasSuffix(object.GetKind(), "WebhookConfiguration")
}

func conversionOf(crd *apiextensionsv1.CustomResourceDefinition) *clientConfig {
	if c := crd.Spec.Conversion; c != nil && c.Strategy == apiextensionsv1.WebhookConverter && c.Webhook != nil {
		return c.Webhook.ClientConfig
	}
	return nil
}

// Converts reports whether the apiserver will call a webhook for a CRD. With one version it never does.
func Converts(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return len(crd.Spec.Versions) > 1 && conversionOf(crd) != nil
}

// WithoutPlaceholders drops each caBundle that is no certificate, with which the apiserver would never serve the CRD.
func WithoutPlaceholders(crds []*apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	crds = slices.Clone(crds)
	for i, crd := range crds {
		if c := conversionOf(crd); c != nil && !bytes.Contains(c.CABundle, []byte("CERTIFICATE")) {
			crds[i] = crd.DeepCopy()
			conversionOf(crds[i]).CABundle = nil
		}
	}
	return crds
}

// Hooks are one subject's webhooks, pointed at a front.
type Hooks struct {
	Front *Front
	// CRDs are all that were given, and those that name a webhook now name the front.
	CRDs []*apiextensionsv1.CustomResourceDefinition

	configurations []*unstructured.Unstructured
	byName         bool
	services       []types.NamespacedName
}

// Point returns copies of CRDs and admission configurations that lead to the front. With byName the apiserver still
// calls each webhook by its Service's name, the only one for which a certificate that the subject makes is valid.
func (f *Front) Point(crds []*apiextensionsv1.CustomResourceDefinition, configurations []*unstructured.Unstructured, byName bool) (*Hooks, error) {
	h := &Hooks{Front: f, CRDs: slices.Clone(crds), byName: byName}
	for i, crd := range crds {
		if conversionOf(crd) != nil {
			h.CRDs[i] = crd.DeepCopy()
			h.point(conversionOf(h.CRDs[i]), f.conversion.Port())
		}
	}
	for _, given := range configurations {
		configuration := given.DeepCopy()
		configuration.SetAPIVersion("admissionregistration.k8s.io/v1")
		configuration.SetResourceVersion("") // of the cluster that it was exported from
		for _, hook := range Of(configuration) {
			unstructured.RemoveNestedField(hook, "clientConfig", "caBundle") // often a placeholder that is not base64
			client, err := admissionOf(hook)
			if err == nil {
				h.point(client, f.admission.Port())
				hook["clientConfig"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(client)
			}
			if err != nil {
				return nil, fmt.Errorf("the clientConfig of a webhook of %s: %w", configuration.GetName(), err)
			}
		}
		h.configurations = slices.DeleteFunc(h.configurations, func(earlier *unstructured.Unstructured) bool {
			return earlier.GetKind() == given.GetKind() && earlier.GetName() == given.GetName()
		})
		h.configurations = append(h.configurations, configuration)
	}
	return h, nil
}

// Of returns the webhooks of a configuration, and no copies.
func Of(configuration *unstructured.Unstructured) []map[string]any {
	var hooks []map[string]any
	items, _ := configuration.Object["webhooks"].([]any)
	for _, item := range items {
		if hook, ok := item.(map[string]any); ok {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

func admissionOf(hook map[string]any) (*clientConfig, error) {
	given, _ := hook["clientConfig"].(map[string]any)
	client := &clientConfig{}
	return client, runtime.DefaultUnstructuredConverter.FromUnstructured(given, client)
}

func (h *Hooks) point(client *clientConfig, port int) {
	client.CABundle = h.Front.authority.Cert
	var path string
	switch service := client.Service; {
	case service != nil && h.byName:
		service.Port = new(int32(port))
		h.services = lists.AppendNew(h.services, types.NamespacedName{Namespace: service.Namespace, Name: service.Name})
		return
	case service != nil:
		path = ptr.Deref(service.Path, "")
	default:
		if given, err := url.Parse(ptr.Deref(client.URL, "")); err == nil {
			path = given.Path
		}
	}
	at := url.URL{Scheme: "https", Host: net.JoinHostPort(loopback, strconv.Itoa(port)), Path: "/" + strings.TrimPrefix(path, "/")}
	client.Service, client.URL = nil, new(at.String())
}

// DefaultPort is controller-runtime's for webhooks.
const DefaultPort = 9443

// Services returns the port of each Service that CRDs or admission configurations call, by its name.
func Services(crds []*apiextensionsv1.CustomResourceDefinition, configurations []*unstructured.Unstructured) map[string]int32 {
	ports := map[string]int32{}
	add := func(client *clientConfig) {
		if client != nil && client.Service != nil {
			ports[client.Service.Name] = ptr.Deref(client.Service.Port, 443)
		}
	}
	for _, crd := range crds {
		if Converts(crd) {
			add(conversionOf(crd))
		}
	}
	for _, configuration := range configurations {
		for _, hook := range Of(configuration.DeepCopy()) {
			unstructured.RemoveNestedField(hook, "clientConfig", "caBundle")
			client, _ := admissionOf(hook) // [Front.Point] reports a malformed one.
			add(client)
		}
	}
	return ports
}
