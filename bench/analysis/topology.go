package analysis

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

const wiringFile = "wiring.json"

// addTopologies adds each side's topology to the summary, and a caveat for each wiring that is unusable or inconsistent.
func (a *analyzer) addTopologies() {
	var all []result.Topology
	for _, side := range a.sides {
		t, caveats := a.registered(side)
		a.summary.Caveats = append(a.summary.Caveats, caveats...)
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
func (a *analyzer) registered(side *side) (t result.Topology, caveats []result.Caveat) {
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
	return t, slices.DeleteFunc([]result.Caveat{unusable, differs}, func(c result.Caveat) bool { return c.Kind == "" })
}

// observed builds a topology from the metrics and requests of all trials.
func (s *side) observed() result.Topology {
	watched, controllers, queues, workers := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]float64{}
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
	for _, resource := range slices.Sorted(maps.Keys(watched)) {
		t.Informers = append(t.Informers, result.Informer{Kind: resource})
	}
	for _, name := range slices.Sorted(maps.Keys(controllers)) {
		c := result.Controller{Name: name}
		if queues[name] { // controller-runtime names a queue after its controller.
			c.Queue = result.UnknownQueue
		}
		if n, ok := workers[name]; ok {
			c.Workers = new(int(n))
		}
		t.Controllers = append(t.Controllers, c)
	}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		if !controllers[name] {
			t.Queues = append(t.Queues, result.Queue{Name: name})
		}
	}
	return t
}

// addCounts adds the measured reconciles and queue items to a topology.
func (s *side) addCounts(t *result.Topology) {
	median := func(samples []float64) *float64 {
		if len(samples) == 0 {
			return nil
		}
		return new(stats.Median(samples))
	}
	for i, c := range t.Controllers {
		t.Controllers[i].Reconciles = median(measure.Samples(s.trials, "reconciles/"+measure.MemberName(c.Name), result.AllPhases))
	}
	for i, q := range t.Queues {
		var samples []float64
		for _, trial := range s.trials {
			if items, ok := trial.Inventory.Handled[q.Name]; ok {
				samples = append(samples, items)
			}
		}
		t.Queues[i].Handled = median(samples)
	}
}
