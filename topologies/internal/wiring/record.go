package wiring

import (
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/topologies/internal/backend"
)

// Record is the JSON at /debug/wiring. Each entry is added by the code that registers the thing it describes.
type Record struct {
	Topology    string             `json:"topology"`
	Knobs       map[string]string  `json:"knobs"`
	Informers   []InformerRecord   `json:"informers"`
	Controllers []ControllerRecord `json:"controllers"`
	Handlers    []HandlerRecord    `json:"handlers"`
	Queues      []backend.Queue    `json:"queues"`
	// process is empty for a topology of one.
	process string
}

// InformerRecord is one list-and-watch of one kind in one namespace.
type InformerRecord struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Selector  string `json:"selector"`
	Owner     string `json:"owner"`
	// Lazy is set where no controller watches the kind, so that the first read starts the informer.
	Lazy         bool   `json:"lazy"`
	MetadataOnly bool   `json:"metadataOnly,omitempty"`
	Transform    string `json:"transform,omitempty"`
	Process      string `json:"process,omitempty"`
}

// ControllerRecord is one controller.
type ControllerRecord struct {
	Name    string        `json:"name"`
	Workers int           `json:"workers"`
	Queue   string        `json:"queue"`
	Watches []WatchRecord `json:"watches"`
	Process string        `json:"process,omitempty"`
}

// WatchRecord is one event source of a controller.
type WatchRecord struct {
	Kind      string `json:"kind"`
	Handler   string `json:"handler"`
	Predicate string `json:"predicate"`
}

// HandlerRecord is one listener on an informer: a controller's, under its name, or a standalone one.
type HandlerRecord struct {
	Informer string `json:"informer"`
	Name     string `json:"name"`
}

// add notes an informer if it is new, and a listener on it if one is named.
func (r *Record) add(informer InformerRecord, listener string) {
	informer.Process = r.process
	informer.ID = strings.TrimSuffix(path.Join(r.process, informer.Owner, informer.Kind, informer.Namespace)+"?"+informer.Selector, "?")
	i := slices.IndexFunc(r.Informers, func(entry InformerRecord) bool { return entry.ID == informer.ID })
	if i < 0 {
		i, r.Informers = len(r.Informers), append(r.Informers, informer)
	}
	if listener != "" {
		r.Informers[i].Lazy, r.Handlers = false, append(r.Handlers, HandlerRecord{Informer: informer.ID, Name: listener})
	}
}
