package analysis

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// wiring is a trial's wiring.json, which the model serves at /debug/wiring. Any subject may have served it.
type wiring struct {
	Informers   []wiredInformer
	Controllers []wiredController
	Handlers    []struct{ Informer, Name string }
	Queues      []result.Queue
}

type wiredInformer struct {
	result.Informer
	ID, Namespace string
}

type wiredController struct {
	Name, Process, Queue string
	Workers              int
	Watches              []struct{ Kind, Handler, Predicate string }
}

// parseWiring returns the topology that a wiring describes, without any count.
func parseWiring(data []byte) (result.Topology, error) {
	var w wiring
	if err := json.Unmarshal(data, &w); err != nil {
		return result.Topology{}, errors.New("it is not JSON in the form of a wiring")
	}
	if len(w.Informers) == 0 || len(w.Controllers) == 0 {
		return result.Topology{}, errors.New("it names no informer or no controller")
	}
	t := result.Topology{Source: result.Registered}
	for _, same := range lists.GroupBy(w.Queues, func(q result.Queue) [2]string { return [2]string{q.Name, q.Process} }) {
		t.Queues = append(t.Queues, result.Queue{Name: same[0].Name, Process: same[0].Process, Count: new(len(same)), Workers: cmp.Or(same[0].Workers, new(0))})
	}
	for i, c := range w.Controllers {
		if c.Name == "" || c.Workers < 1 || w.controller(c.Name) != i {
			return result.Topology{}, fmt.Errorf("controller %d lacks workers or a name of its own", i+1)
		}
		t.Controllers = append(t.Controllers, result.Controller{Name: c.Name, Process: c.Process, Queue: c.Queue, Workers: &c.Workers})
	}
	var err error
	t.Informers, err = w.informers()
	return t, err
}

func (w wiring) controller(name string) int {
	return slices.IndexFunc(w.Controllers, func(c wiredController) bool { return c.Name == name })
}

// informers folds together those that differ only in their namespace.
func (w wiring) informers() ([]result.Informer, error) {
	listeners := map[string][]string{}
	// In the order of their first handlers, a controller's own kind comes before the others that it watches.
	precedence := map[string]int{}
	for i, h := range w.Handlers {
		listeners[h.Informer] = append(listeners[h.Informer], h.Name)
		precedence[h.Informer] = max(precedence[h.Informer], len(w.Handlers)-i)
	}
	slices.SortStableFunc(w.Informers, func(a, b wiredInformer) int { return precedence[b.ID] - precedence[a.ID] })
	var all []result.Informer
	for _, entry := range w.Informers {
		if entry.Kind == "" {
			return nil, errors.New("an informer has no kind")
		}
		entry.Namespaces, entry.Handlers = nil, w.handlers(entry.Kind, listeners[entry.ID])
		delete(listeners, entry.ID)
		i := slices.IndexFunc(all, func(o result.Informer) bool {
			o.Namespaces = nil
			return reflect.DeepEqual(o, entry.Informer)
		})
		if i < 0 {
			i, all = len(all), append(all, entry.Informer)
		}
		all[i].Namespaces = append(all[i].Namespaces, entry.Namespace)
	}
	if len(listeners) > 0 {
		return nil, errors.New("a handler listens on an informer that it does not list")
	}
	return all, nil
}

// handlers describes the listeners on an informer. A controller listens once for each of its watches of the kind.
func (w wiring) handlers(kind string, listeners []string) []result.Handler {
	var handlers []result.Handler
	for n, name := range listeners {
		i := w.controller(name)
		if i < 0 {
			handlers = append(handlers, result.Handler{Name: name})
			continue
		}
		for _, watch := range w.Controllers[i].Watches {
			if watch.Kind == kind && slices.Index(listeners, name) == n {
				handlers = append(handlers, result.Handler{Name: watch.Handler, Predicate: watch.Predicate, Controller: name})
			}
		}
	}
	return handlers
}
