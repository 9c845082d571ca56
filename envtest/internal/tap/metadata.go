package tap

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// readMetadata takes an object of any kind in protobuf or JSON. Anything else has no metadata.
func readMetadata(body []byte) metav1.ObjectMeta {
	var obj metav1.PartialObjectMetadata // Every kind has its metadata in the same field, and a Status leaves that empty.
	if decode(body, &obj) != nil {
		return metav1.ObjectMeta{}
	}
	return obj.ObjectMeta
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
	var envelope runtime.Unknown
	if wrapped, ok := bytes.CutPrefix(body, []byte("k8s\x00")); ok && envelope.Unmarshal(wrapped) == nil {
		return into.Unmarshal(envelope.Raw)
	}
	// This makes one pass where encoding/json makes two. The options accept what the apiserver does.
	return json.Unmarshal(body, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
