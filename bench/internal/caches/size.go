package caches

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// object is one version of an object.
type object struct {
	namespace string
	content   history.Object
	// whole and metadata are sizes as JSON, or 0 until they are needed. sent is a Secret's size as the tap saw it.
	whole, metadata, sent int
}

func (o *object) size(metadataOnly bool) int {
	if metadataOnly {
		if o.metadata == 0 {
			o.metadata = sizeAsJSON(o.content["metadata"])
		}
		return o.metadata
	}
	if o.whole == 0 {
		o.whole = sizeAsJSON(o.content)
	}
	return max(o.whole, o.sent)
}

func sizeAsJSON(value any) int {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // It was read from JSON.
	return len(text)
}

// secretSizes makes up for the data of Secrets, which a history leaves out. Each gets the mean size of those that the
// subject's watches received in the same phase.
type secretSizes struct {
	sent []*object
	// listed is set if a watch began with some, which it may have got by a list.
	listed bool
}

func (s *secretSizes) send(w *watch, o *object) bool {
	sent := w.resource == schema.GroupResource{Resource: "secrets"} && !w.metadataOnly && w.matches(o)
	if sent {
		s.sent = append(s.sent, o)
	}
	return sent
}

func (s *secretSizes) list(w *watch, o *object) { s.listed = s.send(w, o) || s.listed }

func (s *secretSizes) endPhase(api *result.APICost) {
	var received int64
	for _, r := range api.Requests {
		if r.Resource == "secrets" && (r.Verb == "watch" || r.Verb == "list" && s.listed) {
			received += r.BytesReceived
		}
	}
	for _, o := range s.sent {
		o.sent = int(received) / len(s.sent)
	}
	*s = secretSizes{}
}
