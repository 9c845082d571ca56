package history

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/internal/secret"
)

// shortestCopy is the length from which a secret value is looked for outside Secrets. A shorter one cannot be told
// from ordinary text.
const shortestCopy = 8

// Secrets replaces secret values by digests that show a change and nothing else. It is safe for concurrent use.
type Secrets struct {
	key []byte

	mu sync.Mutex
	// known holds the values by their first bytes, longest first, so that a search costs the same however many there are.
	known map[string][]string
	// names are those of the plan's objects and their namespaces. A field that refers to one must stay as it is.
	names map[string]bool
	// short holds the values that are too short to look for in objects, but that a log must not show.
	short map[string]bool
}

// NewSecrets takes the key of the digests. It must not be stored, or a guess at a value could be checked.
func NewSecrets(key []byte) *Secrets {
	return &Secrets{key: key, known: map[string][]string{}, names: map[string]bool{}, short: map[string]bool{}}
}

// Add makes a value secret wherever it shows from now on.
func (s *Secrets) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(value)
}

// AddObject is Add for each value of an object, if that is a Secret.
func (s *Secrets) AddObject(object Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isSecret(object) {
		s.digestData(object, secret.Is)
	}
}

// AddManifest is AddObject for an object of the subject's own, whose short values are secret under any key.
func (s *Secrets) AddManifest(object Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isSecret(object) {
		s.digestData(object, func(key, value string) bool { return secret.Is(key, value) || !secret.IsPlain(value) })
	}
}

// ShortValues returns the values of Secrets that Conceal does not find, but that a log must not show.
func (s *Secrets) ShortValues() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.short))
}

// Reveals reports whether a text holds a secret value, or is a part of one.
func (s *Secrets) Reveals(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, values := range s.known {
		if len(text) >= shortestCopy && slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, text) }) {
			return true
		}
	}
	return s.replace(text) != text
}

func (s *Secrets) add(value string) {
	trimmed, encode := strings.TrimSpace(value), base64.StdEncoding.EncodeToString
	for _, form := range []string{value, trimmed, encode([]byte(value)), encode([]byte(trimmed))} {
		if len(form) < shortestCopy {
			continue
		}
		if list := s.known[form[:shortestCopy]]; !slices.Contains(list, form) {
			at, _ := slices.BinarySearchFunc(list, form, func(a, b string) int { return len(b) - len(a) })
			s.known[form[:shortestCopy]] = slices.Insert(list, at, form)
		}
	}
}

func (s *Secrets) keepNames(h *Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range h.Objects {
		namespace := h.Prefix + o.Namespace
		s.names[o.Name], s.names[namespace], s.names[namespace+"/"+o.Name] = true, true, true
	}
}

func (s *Secrets) digest(value string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(value))
	return fmt.Sprintf("[secret %.8x]", mac.Sum(nil))
}

func isSecret(object Object) bool { return object["kind"] == "Secret" && object["apiVersion"] == "v1" }

// conceal returns an object as it may be stored, and whether a value was found outside a Secret's data. Names, labels
// and owners stay, since objects are found by them.
func (s *Secrets) conceal(object Object) (stored Object, copied bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isSecret(object) {
		object = s.digestData(object, secret.Is)
	}
	if len(s.known) == 0 {
		return object, false
	}
	stored = maps.Clone(object)
	for key, value := range object {
		switch {
		case key == "apiVersion" || key == "kind" || key == "data" && isSecret(object):
		case key == "metadata":
			if annotations, found := s.replaceIn(annotationsOf(object)); found {
				stored[key], copied = with(value, "annotations", annotations), true
			}
		default:
			if replaced, found := s.replaceIn(value); found {
				stored[key], copied = replaced, true
			}
		}
	}
	return stored, copied
}

func plainValues(object Object, field string) map[string]string {
	values, _ := object[field].(map[string]any)
	plain := make(map[string]string, len(values))
	for key, value := range values {
		plain[key] = fmt.Sprint(value)
		if decoded, err := base64.StdEncoding.DecodeString(plain[key]); field == "data" && err == nil {
			plain[key] = string(decoded)
		}
	}
	return plain
}

// digestData returns a Secret with digests for its values, which it learns. It learns a short one only if hide says so.
func (s *Secrets) digestData(object Object, hide func(key, value string) bool) Object {
	stored := maps.Clone(object)
	for _, field := range []string{"data", "stringData"} {
		if _, ok := object[field].(map[string]any); !ok {
			continue
		}
		digests := map[string]any{}
		for key, text := range plainValues(object, field) {
			if trimmed := strings.TrimSpace(text); len(trimmed) < shortestCopy && hide(key, trimmed) {
				s.short[trimmed] = true
			}
			s.add(text)
			digests[key] = s.digest(text)
		}
		stored[field] = digests
	}
	// kubectl apply keeps a copy of the whole Secret here.
	annotations := annotationsOf(object)
	if applied, ok := annotations[corev1.LastAppliedConfigAnnotation].(string); ok {
		stored["metadata"] = with(object["metadata"], "annotations", with(annotations, corev1.LastAppliedConfigAnnotation, s.digest(applied)))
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

// replaceIn copies only the parts that hold a secret value.
func (s *Secrets) replaceIn(value any) (replaced any, found bool) {
	replaced = value
	switch value := value.(type) {
	case string:
		if text := s.replace(value); text != value && !s.names[value] {
			return text, true
		}
	case map[string]any:
		for key, item := range value {
			if item, changed := s.replaceIn(item); changed {
				replaced, found = with(replaced, key, item), true
			}
		}
	case []any:
		for i, item := range value {
			if item, changed := s.replaceIn(item); changed {
				list := slices.Clone(replaced.([]any))
				list[i], replaced, found = item, list, true
			}
		}
	}
	return replaced, found
}

func (s *Secrets) replace(text string) string {
	var replaced strings.Builder
	copied := 0
	for i := 0; i+shortestCopy <= len(text); i = max(i+1, copied) {
		for _, value := range s.known[text[i:i+shortestCopy]] {
			if strings.HasPrefix(text[i:], value) {
				replaced.WriteString(text[copied:i] + s.digest(value))
				copied = i + len(value)
				break
			}
		}
	}
	return replaced.String() + text[copied:]
}

// Conceal replaces the secret values in a text.
func (s *Secrets) Conceal(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.replace(text)
}
