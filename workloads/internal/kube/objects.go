package kube

import (
	"bytes"
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/internal/jsonvalue"
)

// Objects is the API of one kind in one namespace, or in all. It is the dynamic client's, but for the calls that a
// workload makes by the thousand: those send a plan's bytes as they are, and have a cheaper decoder.
type Objects struct {
	dynamic.ResourceInterface
	rest                        rest.Interface
	prefix, namespace, resource string
}

// Plural is the name of the resource.
func (o Objects) Plural() string { return o.resource }

func (o Objects) request(method string) *rest.Request {
	return o.rest.Verb(method).AbsPath(o.prefix).NamespaceIfScoped(o.namespace, o.namespace != "").Resource(o.resource).
		SetHeader("Accept", runtime.ContentTypeJSON)
}

// Create sends an object in JSON, and returns what was stored.
func (o Objects) Create(ctx context.Context, body []byte) (*unstructured.Unstructured, error) {
	return write(ctx, o.request(http.MethodPost), runtime.ContentTypeJSON, body)
}

// Patch returns what was stored. The subresource may be empty.
func (o Objects) Patch(ctx context.Context, name, subresource string, kind types.PatchType, body []byte) (*unstructured.Unstructured, error) {
	return write(ctx, o.request(http.MethodPatch).Name(name).SubResource(subresource), string(kind), body)
}

// write is strict, because a field that is silently dropped would make the sides' work differ from the plan.
func write(ctx context.Context, request *rest.Request, contentType string, body []byte) (*unstructured.Unstructured, error) {
	result := request.Param("fieldValidation", metav1.FieldValidationStrict).SetHeader("Content-Type", contentType).Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	reply, _ := result.Raw() // Error has told of any failure.
	stored, err := jsonvalue.NewDecoder(bytes.NewBuffer(reply)).Object()
	if err != nil {
		return nil, err
	}
	return &unstructured.Unstructured{Object: stored}, nil
}
