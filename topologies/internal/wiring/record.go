package wiring

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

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
}

// InformerRecord is one list-and-watch of one kind in one namespace.
type InformerRecord struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Selector  string `json:"selector"`
	Owner     string `json:"owner"`
	// Lazy is set where no controller watches the kind, so that the first read starts the informer.
	Lazy bool `json:"lazy"`
}

// ControllerRecord is one controller.
type ControllerRecord struct {
	Name    string        `json:"name"`
	Workers int           `json:"workers"`
	Queue   string        `json:"queue"`
	Watches []WatchRecord `json:"watches"`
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

const (
	ownerManager    = "manager"
	ownerStandalone = "standalone"
)

func kindOf(obj runtime.Object) string { return reflect.TypeOf(obj).Elem().Name() }

// informer returns the entry of an informer, adding it if it is new. The pointer holds until the next call.
func (r *Record) informer(owner string, obj runtime.Object, namespace, selector string) *InformerRecord {
	id := owner + "/" + kindOf(obj) + "/" + namespace
	if selector != "" {
		id += "?" + selector
	}
	i := slices.IndexFunc(r.Informers, func(entry InformerRecord) bool { return entry.ID == id })
	if i < 0 {
		i = len(r.Informers)
		r.Informers = append(r.Informers, InformerRecord{
			ID: id, Kind: kindOf(obj), Namespace: namespace, Selector: selector, Owner: owner, Lazy: owner == ownerManager,
		})
	}
	return &r.Informers[i]
}

func (r *Record) listen(informer *InformerRecord, name string) {
	informer.Lazy = false
	r.Handlers = append(r.Handlers, HandlerRecord{Informer: informer.ID, Name: name})
}
