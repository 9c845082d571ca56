package analysis

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

const wiringFile = "wiring.json"

// addTopologies adds each side's topology to the summary, and a caveat for each wiring that is unusable or inconsistent.
func (a *analyzer) addTopologies() {
	var all []result.Topology
	for _, side := range a.sides {
		t := a.registered(side)
		if t.Source == "" {
			t = side.observed()
		}
		t.Side = side.Name
		side.addCounts(&t)
		all = append(all, t)
	}
	if slices.ContainsFunc(all, func(t result.Topology) bool { return t.Source != "" }) {
		a.summary.Topologies = all
	}
}

// registered returns the first valid wiring among a side's trials, if it has one.
func (a *analyzer) registered(side *side) (t result.Topology) {
	var unusable, differs result.Caveat
	for _, trial := range side.trials {
		file := path.Join(trial.Record.Dir, wiringFile)
		var other result.Topology
		data, err := a.folder.ReadCapture(trial.Record, wiringFile)
		if err == nil {
			other, err = parseWiring(data)
		} else if !errors.Is(err, fs.ErrNotExist) {
			err = errors.New("it cannot be read") // The cause holds the folder's path, which no output may depend on.
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			unusable = result.Caveat{Kind: result.CaveatBadWiring, Side: side.Name, File: file, Detail: err.Error()}
		case t.Source == "":
			t = other
		// Queues come and go with the workload's objects.
		case !reflect.DeepEqual(t.Informers, other.Informers) || !reflect.DeepEqual(t.Controllers, other.Controllers):
			differs = result.Caveat{Kind: result.CaveatWiringDiffers, Side: side.Name, File: file}
		}
	}
	a.warnIf(unusable.Kind != "", unusable)
	a.warnIf(differs.Kind != "", differs)
	return t
}

// observed builds a topology from the metrics and requests of all trials.
func (s *side) observed() result.Topology {
	watched, controllers, queues, workers := sets.New[string](), sets.New[string](), sets.New[string](), map[string]float64{}
	for _, trial := range s.trials {
		maps.Copy(watched, trial.Inventory.Watched)
		maps.Copy(controllers, trial.Inventory.Controllers)
		maps.Copy(queues, trial.Inventory.Queues)
		maps.Copy(workers, trial.Inventory.Workers)
	}
	var t result.Topology
	if len(watched)+len(controllers)+len(queues) > 0 {
		t.Source = result.Observed
	}
	for _, resource := range sets.List(watched) {
		t.Informers = append(t.Informers, result.Informer{Kind: resource})
	}
	for _, name := range sets.List(controllers) {
		c := result.Controller{Name: name}
		if queues.Has(name) { // controller-runtime names a queue after its controller.
			c.Queue = result.UnknownQueue
		}
		if n, ok := workers[name]; ok {
			c.Workers = new(int(n))
		}
		t.Controllers = append(t.Controllers, c)
	}
	for _, name := range sets.List(queues.Difference(controllers)) {
		t.Queues = append(t.Queues, result.Queue{Name: name})
	}
	return t
}

// addCounts adds the measured reconciles and queue items to a topology.
func (s *side) addCounts(t *result.Topology) {
	for i, c := range t.Controllers {
		t.Controllers[i].Reconciles = stats.MedianOrNil(measure.Samples(s.trials, "reconciles/"+measure.MemberName(c.Name), result.AllPhases))
	}
	for i, q := range t.Queues {
		var samples []float64
		for _, trial := range s.trials {
			if items, ok := trial.Inventory.Handled[q.Name]; ok {
				samples = append(samples, items)
			}
		}
		t.Queues[i].Handled = stats.MedianOrNil(samples)
	}
}
