package history

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/internal/secret"
)

// Secrets replaces secret values by digests that show a change and nothing else. It is safe for concurrent use.
type Secrets struct {
	secret.Set
	key []byte
}

// NewSecrets takes the key of the digests. It must not be stored, or a guess at a value could be checked.
func NewSecrets(key []byte) *Secrets { return &Secrets{key: key} }

// Digest is what a history has in place of a value.
func (s *Secrets) Digest(value string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(value))
	return fmt.Sprintf("[secret %.8x]", mac.Sum(nil))
}

// Conceal replaces the secret values in a text.
func (s *Secrets) Conceal(text string) string {
	return s.Replace(text, func(c secret.Copy) string { return s.Digest(c.Text) })
}

// conceal returns an object as it may be stored, and whether a value was found outside a Secret's data.
func (s *Secrets) conceal(object Object) (stored Object, copied bool) {
	if secret.IsSecret(object) {
		object = s.digestData(object)
	}
	stored = object
	conceal := func(_, text string) string { return s.Conceal(text) }
	for key, value := range object {
		switch {
		case key == "data" && secret.IsSecret(object):
		case key == "metadata":
			if annotations, found := secret.Rewrite("", annotationsOf(object), conceal); found {
				stored, copied = with(map[string]any(stored), key, with(value, "annotations", annotations)), true
			}
		default:
			if replaced, found := secret.Rewrite(key, value, conceal); found {
				stored, copied = with(map[string]any(stored), key, replaced), true
			}
		}
	}
	return stored, copied
}

// digestData returns a Secret with digests for its values, which it learns.
func (s *Secrets) digestData(object Object) Object {
	s.AddWritten(object)
	stored := maps.Clone(object)
	for _, field := range []string{"data", "stringData"} {
		if _, ok := object[field].(map[string]any); !ok {
			continue
		}
		digests := map[string]any{}
		for key, text := range secret.Data(object, field) {
			digests[key] = s.Digest(text)
		}
		stored[field] = digests
	}
	// kubectl apply keeps a copy of the whole Secret here.
	annotations := annotationsOf(object)
	if applied, ok := annotations[corev1.LastAppliedConfigAnnotation].(string); ok {
		stored["metadata"] = with(object["metadata"], "annotations", with(annotations, corev1.LastAppliedConfigAnnotation, s.Digest(applied)))
	}
	return stored
}

func annotationsOf(object Object) map[string]any {
	metadata, _ := object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	return annotations
}

// with returns a copy of a mapping in which one entry is replaced.
func with(mapping any, key string, value any) map[string]any {
	entries, _ := mapping.(map[string]any)
	entries = maps.Clone(entries)
	entries[key] = value
	return entries
}

func (s *Secrets) keepNames(h *Header) {
	for _, o := range h.Objects {
		namespace := h.Prefix + o.Namespace
		s.AddName(o.Name)
		s.AddName(namespace)
		s.AddName(namespace + "/" + o.Name)
	}
}
