// Package config holds the choices that make up a topology. docs/schemas/topology.schema.json describes the keys.
package config

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/internal/lists"
)

// Teardown is the way in which a backend finds the objects to delete.
type Teardown string

// The ways of tearing down.
const (
	TeardownByName Teardown = "by-name"
	TeardownCached Teardown = "cached"
)

// Config is a topology, or one process of it.
type Config struct {
	Name    string `yaml:"topology,required"`
	Summary string `yaml:"summary"`
	// Kinds has the API version of each custom kind.
	Kinds       map[string]string      `yaml:"kinds"`
	Caches      map[string]Cache       `yaml:"caches"`
	Informers   map[string]Informers   `yaml:"informers"`
	Controllers map[string]*Controller `yaml:"controllers,required"`
	Processes   map[string]Process     `yaml:"processes"`

	// NamespacePrefix goes before the name of every namespace that the executor works in.
	NamespacePrefix string
	ReaperInterval  time.Duration
	// The knobs that are not short for other keys. With KnowsFinalizer alone, the finalizer is only removed.
	Finalizer, KnowsFinalizer             bool
	OwnerRefs, Adopt, LeaderElect, Reaper bool
	FunctionNamespace                     string
	ExtraNamespaces                       int
	Teardown                              Teardown
	WaitInterval, WaitTimeout             time.Duration
}

// Cache is how the manager holds one kind.
type Cache struct {
	Namespaces   []string        `yaml:"namespaces"`
	Labels       labels.Selector `yaml:"labels"`
	Fields       string          `yaml:"fields"`
	MetadataOnly bool            `yaml:"metadataOnly"`
	Transform    string          `yaml:"transform" oneof:"none strip-managed-fields strip-data"`
	Off          bool            `yaml:"off"`
}

// Informers is a factory that stands beside the manager's cache, and has no handlers.
type Informers struct {
	Kinds  []string        `yaml:"kinds,required"`
	Labels labels.Selector `yaml:"labels"`
	Resync time.Duration   `yaml:"resync"`
}

// Controller is a reconciler with its watches, by kind, and its queue.
type Controller struct {
	Reconciler string           `yaml:"reconciler,required"`
	Watches    map[string]Watch `yaml:"watches,required"`
	Workers    int              `yaml:"workers"`
	Queue      string           `yaml:"queue" oneof:"priority classic"`
	Resync     time.Duration    `yaml:"resync"`
	RateLimit  *RateLimit       `yaml:"rateLimit"`
}

// Watch says which events of a kind reach a queue, and as which requests.
type Watch struct {
	Handler   string `yaml:"handler" oneof:"self owner function-by-labels users pool-and-users"`
	Predicate string `yaml:"predicate"`
}

// RateLimit paces a controller's retries.
type RateLimit struct {
	BaseDelay time.Duration `yaml:"baseDelay,required"`
	MaxDelay  time.Duration `yaml:"maxDelay,required"`
	QPS       float64       `yaml:"qps"`
}

// Process runs the controllers whose names match its patterns. Its caches replace the topology's of the same kind.
type Process struct {
	Controllers []string         `yaml:"controllers,required"`
	Caches      map[string]Cache `yaml:"caches"`
	Replicas    int              `yaml:"replicas"`
}

// Default has the default settings of Fission's executor.
func Default() Config {
	return Config{
		ReaperInterval: 5 * time.Second, OwnerRefs: true, Reaper: true, Teardown: TeardownByName, WaitInterval: time.Second, WaitTimeout: 2 * time.Minute,
	}
}

// In returns the part that a process runs. A topology that names no process is the whole of its only one.
func (c Config) In(process string) Config {
	p, named := c.Processes[process]
	if !named {
		return c
	}
	caches := map[string]Cache{}
	maps.Copy(caches, c.Caches)
	maps.Copy(caches, p.Caches)
	c.Caches, c.Controllers = caches, maps.Clone(c.Controllers)
	maps.DeleteFunc(c.Controllers, func(name string, _ *Controller) bool {
		return !slices.ContainsFunc(p.Controllers, func(pattern string) bool { return Matches(pattern, name) })
	})
	return c
}

// Matches reports whether a controller's name fits a pattern, in which * stands for any text.
func Matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // A malformed one matches nothing, which is refused.
	return matched
}

// Using returns the controllers that have one of some reconcilers.
func (c Config) Using(reconcilers ...string) []*Controller {
	return lists.Filter(slices.Collect(maps.Values(c.Controllers)), func(own *Controller) bool { return slices.Contains(reconcilers, own.Reconciler) })
}

// LevelTriggered reports whether the Function controller compares what is with what should be.
func (c Config) LevelTriggered() bool { return len(c.Using("function-level")) > 0 }

// OneCache reports whether the manager's cache, and no standalone factory, holds the Deployments.
func (c Config) OneCache() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(c.Informers)), func(i Informers) bool { return slices.Contains(i.Kinds, "Deployment") })
}

// ResourceNamespace is where users keep their Functions and Environments.
func (c Config) ResourceNamespace() string { return c.NamespacePrefix + "default" }

// WatchedNamespaces returns every namespace that the executor works in.
func (c Config) WatchedNamespaces() []string {
	home := c.ResourceNamespace()
	watched := slices.Compact([]string{home, c.WorkloadNamespace(home)})
	for i := range c.ExtraNamespaces {
		if ns := c.NamespacePrefix + "extra-" + strconv.Itoa(i+1); !slices.Contains(watched, ns) {
			watched = append(watched, ns)
		}
	}
	return watched
}

// WorkloadNamespace returns where the workload of a Function or an Environment in the given namespace goes.
func (c Config) WorkloadNamespace(namespace string) string {
	if namespace == c.ResourceNamespace() && c.FunctionNamespace != "" {
		return c.NamespacePrefix + c.FunctionNamespace
	}
	return namespace
}
