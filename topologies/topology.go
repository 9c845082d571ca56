// Package topologies is a model of Fission's executor, in each of the wirings that its RFC-0004 went through or proposed.
//
// [Parse] turns a side such as "rfc0004,workers=1" into a [Topology], and [Serve] runs it against an apiserver. All
// topologies share the same backends, so a difference between two of them comes from their controllers, watches, caches
// and workers.
package topologies

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/wiring"
)

// Topology is one wiring of the executor, with its knobs set. Get one from [Parse].
type Topology struct {
	name   string
	config config.Config
}

// Description is a topology as it is with no knob given.
type Description struct {
	Name, Summary string
	Controllers   int
	// Knobs holds its value of each knob that applies to it.
	Knobs map[string]string
}

// List describes every topology, each after the one it builds on.
func List() []Description {
	return lists.Map(ladder(), func(r row) Description {
		c, _ := configOf(r.name)
		return Description{Name: r.name, Summary: r.summary, Controllers: wiring.Controllers(c), Knobs: knobValues(c)}
	})
}

// Parse reads a topology's name followed by any number of ",knob=value". Its errors list what would have been valid.
func Parse(side string) (Topology, error) {
	parts := strings.Split(side, ",")
	name := strings.TrimSpace(parts[0])
	c, ok := configOf(name)
	if !ok {
		return Topology{}, fmt.Errorf("unknown topology %q; the topologies are %s", name, topologyNames(""))
	}
	given := map[string]bool{}
	for _, setting := range parts[1:] {
		key, value, ok := strings.Cut(setting, "=")
		key = strings.TrimSpace(key)
		k, known := lists.Find(knobsOf(&c), func(k knob) bool { return k.name == key })
		switch {
		case !known:
			names := lists.Map(Knobs(), func(k Knob) string { return k.Name })
			return Topology{}, fmt.Errorf("unknown knob %q; the knobs are %s", key, strings.Join(names, ", "))
		case k.misfit != nil:
			return Topology{}, fmt.Errorf("knob %s does not apply to %s: %w; it applies to %s", key, name, k.misfit, topologyNames(key))
		case given[key]:
			return Topology{}, fmt.Errorf("knob %s is given twice in %q", key, side)
		case !ok:
			return Topology{}, fmt.Errorf("knob %s has no value; write %s=VALUE, with %s", key, key, k.values)
		case !k.set(strings.TrimSpace(value)):
			return Topology{}, fmt.Errorf("knob %s cannot be %q; it takes %s", key, value, k.values)
		}
		given[key] = true
	}
	if c.WaitTimeout < c.WaitInterval {
		return Topology{}, fmt.Errorf("wait-timeout (%s) must be at least wait-interval (%s)", c.WaitTimeout, c.WaitInterval)
	}
	return Topology{name: name, config: c}, nil
}

// Namespaces returns the namespaces that must be created before the topology starts.
func (t Topology) Namespaces() []string {
	return slices.DeleteFunc(t.config.WatchedNamespaces(), func(ns string) bool { return ns == t.config.ResourceNamespace() })
}

func knobValues(c config.Config) map[string]string {
	values := map[string]string{}
	for _, k := range knobsOf(&c) {
		if k.misfit == nil {
			values[k.name] = k.get()
		}
	}
	return values
}

// topologyNames lists the topologies that a knob applies to, or all of them for no knob.
func topologyNames(knob string) string {
	var names []string
	for _, d := range List() {
		if _, applies := d.Knobs[knob]; applies || knob == "" {
			names = append(names, d.Name)
		}
	}
	return strings.Join(names, ", ")
}
