// Package config holds the choices that make up a topology.
package config

import (
	"slices"
	"strconv"
	"time"
)

// Queue is an implementation of a controller's queue.
type Queue string

// The queue implementations.
const (
	PriorityQueue Queue = "priority"
	ClassicQueue  Queue = "classic"
)

// Heal is the way in which a change to a workload finds its Function.
type Heal string

// The ways of healing.
const (
	HealOff    Heal = "off"
	HealLabels Heal = "labels"
	HealOwns   Heal = "owns"
)

// Teardown is the way in which a backend finds the objects to delete.
type Teardown string

// The ways of tearing down.
const (
	TeardownByName Teardown = "by-name"
	TeardownCached Teardown = "cached"
)

// Config is one wiring of the executor.
type Config struct {
	// The shape, which only a topology's row sets.

	MergedEnvironment bool // one Environment controller, not two
	MergedFunction    bool // one Function controller, not three
	SharedFunction    bool // the three share their state, and each gets only its own type
	OneCache          bool // the manager's cache, not standalone factories, holds Deployments and Services
	DrainFinalizer    bool // knows the finalizer even when it is off, and so removes it
	LevelTriggered    bool // Environments, ConfigMaps and Secrets are watches of the Function controller
	ReaperInterval    time.Duration

	// NamespacePrefix goes before the name of every namespace that the executor works in.
	NamespacePrefix string

	// The knobs.

	Workers           int
	Queue             Queue
	Finalizer         bool
	Heal              Heal
	FunctionNamespace string
	ExtraNamespaces   int
	OwnerRefs         bool
	Adopt             bool
	LeaderElect       bool
	Reaper            bool
	Teardown          Teardown
	WaitInterval      time.Duration
	WaitTimeout       time.Duration
}

// Default returns Fission's executor before the consolidation, with its default settings.
func Default() Config {
	return Config{
		ReaperInterval: 5 * time.Second,
		Workers:        1,
		Queue:          PriorityQueue,
		Heal:           HealOff,
		OwnerRefs:      true,
		Reaper:         true,
		Teardown:       TeardownByName,
		WaitInterval:   time.Second,
		WaitTimeout:    2 * time.Minute,
	}
}

// KnowsFinalizer reports whether the Function controller adds or removes the finalizer.
func (c Config) KnowsFinalizer() bool { return c.Finalizer || c.DrainFinalizer }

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
