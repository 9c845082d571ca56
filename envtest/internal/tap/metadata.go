package tap

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// metadata is the part of an object's that tells what a write did.
type metadata struct {
	Name                       string       `json:"name"`
	ResourceVersion            string       `json:"resourceVersion"`
	DeletionTimestamp          *metav1.Time `json:"deletionTimestamp"`
	DeletionGracePeriodSeconds *int64       `json:"deletionGracePeriodSeconds"`
	Finalizers                 []string     `json:"finalizers"`
}

// readMetadata takes an object of any kind in protobuf or JSON. Anything else has no metadata.
func readMetadata(body []byte) metadata {
	if message, kind, ok := unwrapProtobuf(body); ok {
		var obj metav1.PartialObjectMetadata // every kind but Status has its metadata in the same field
		if kind == "Status" || obj.Unmarshal(message) != nil {
			return metadata{}
		}
		return metadata{obj.Name, obj.ResourceVersion, obj.DeletionTimestamp, obj.DeletionGracePeriodSeconds, obj.Finalizers}
	}
	var obj struct {
		Metadata metadata `json:"metadata"`
	}
	if decodeJSON(body, &obj) != nil {
		return metadata{}
	}
	return obj.Metadata
}

// secretValues takes a Secret in protobuf or JSON. Anything else has none.
func secretValues(body []byte) (values []string) {
	var secret corev1.Secret
	if decode(body, &secret) != nil {
		return nil
	}
	for _, value := range secret.Data {
		values = append(values, string(value))
	}
	return values
}

// decode takes a built-in type in protobuf or JSON.
func decode(body []byte, into interface{ Unmarshal([]byte) error }) error {
	if message, _, ok := unwrapProtobuf(body); ok {
		return into.Unmarshal(message)
	}
	return decodeJSON(body, &into)
}

func unwrapProtobuf(body []byte) (message []byte, kind string, ok bool) {
	var envelope runtime.Unknown
	wrapped, ok := bytes.CutPrefix(body, []byte("k8s\x00"))
	ok = ok && envelope.Unmarshal(wrapped) == nil
	return envelope.Raw, envelope.Kind, ok
}

// decodeJSON makes one pass where encoding/json makes two. The options accept what the apiserver does.
func decodeJSON[T any](body []byte, into *T) error {
	return json.Unmarshal(body, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
