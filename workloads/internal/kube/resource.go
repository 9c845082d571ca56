package kube

import (
	"bytes"
	"context"
	"net/http"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/internal/history"
)

// Resource is the API of one kind, in one namespace or in all. It has the calls that a workload makes by the thousand:
// those send a plan's bytes as they are, and have a cheaper decoder than the dynamic client.
type Resource struct {
	Name       schema.GroupVersionResource
	Namespaced bool
	client     *Client
	namespace  string
}

// In returns the API in a namespace, which a cluster-scoped kind ignores.
func (r Resource) In(namespace string) Resource {
	if r.Namespaced {
		r.namespace = namespace
	}
	return r
}

// Dynamic has the other calls.
func (r Resource) Dynamic() dynamic.ResourceInterface {
	return dynamic.New(r.client.rest).Resource(r.Name).Namespace(r.namespace)
}

func (r Resource) request(method string) *rest.Request {
	version := r.Name.GroupVersion()
	return r.client.rest.Verb(method).AbsPath(dynamic.LegacyAPIPathResolverFunc(version.WithKind("")), version.String()).
		NamespaceIfScoped(r.namespace, r.namespace != "").Resource(r.Name.Resource).SetHeader("Accept", runtime.ContentTypeJSON)
}

// Create sends an object in JSON, and returns what was stored.
func (r Resource) Create(ctx context.Context, body []byte) (*unstructured.Unstructured, error) {
	return r.write(ctx, r.request(http.MethodPost), runtime.ContentTypeJSON, body)
}

// Patch returns what was stored. The subresource may be empty.
func (r Resource) Patch(ctx context.Context, name, subresource string, kind types.PatchType, body []byte) (*unstructured.Unstructured, error) {
	return r.write(ctx, r.request(http.MethodPatch).Name(name).SubResource(subresource), string(kind), body)
}

// write is strict, because a field that is silently dropped would make the sides' work differ from the plan.
func (r Resource) write(ctx context.Context, request *rest.Request, contentType string, body []byte) (*unstructured.Unstructured, error) {
	result := request.Param("fieldValidation", metav1.FieldValidationStrict).SetHeader("Content-Type", contentType).Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	reply, _ := result.Raw() // Error has told of any failure.
	var stored history.Object
	err := json.UnmarshalDecode(r.client.decoding.Decoder(bytes.NewBuffer(reply)), &stored)
	return stored.Unstructured(), err
}
