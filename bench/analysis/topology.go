package analysis

import (
	"errors"
	"fmt"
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

// mapTopologies adds each side's topology to the summary, and a warning for a wiring that cannot be believed.
func (s *study) mapTopologies() {
	var all []result.Topology
	for _, side := range s.sides {
		t, warnings := s.registered(side)
		s.summary.Warnings = append(s.summary.Warnings, warnings...)
		if t.Source == "" {
			t = side.observed()
		}
		t.Side = side.Name
		side.count(&t)
		all = append(all, t)
	}
	if slices.ContainsFunc(all, func(t result.Topology) bool { return t.Source != "" }) {
		s.summary.Topologies = all
	}
}

// registered returns the first sound wiring among a side's trials, if it has one.
func (s *study) registered(side *side) (t result.Topology, warnings []string) {
	var unusable, differs string
	for _, trial := range side.trials {
		file := path.Join(trial.Record.Dir, wiringFile)
		var other result.Topology
		data, err := s.folder.ReadCapture(trial.Record, wiringFile)
		if err == nil {
			other, err = parseWiring(data)
		} else if !errors.Is(err, fs.ErrNotExist) {
			err = errors.New("it cannot be read") // The cause holds the folder's path, which no output may depend on.
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			unusable = fmt.Sprintf("The topology map of %s ignores %s: %v.", side.Name, file, err)
		case t.Source == "":
			t = other
		// Queues come and go with the workload's objects.
		case !reflect.DeepEqual(t.Informers, other.Informers) || !reflect.DeepEqual(t.Controllers, other.Controllers):
			differs = fmt.Sprintf("The topology map shows the first wiring of %s, and %s differs from it.", side.Name, file)
		}
	}
	return t, slices.DeleteFunc([]string{unusable, differs}, func(warning string) bool { return warning == "" })
}

// observed gathers all that any trial showed.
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

// count puts the measured work on a topology.
func (s *side) count(t *result.Topology) {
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
