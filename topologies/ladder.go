package topologies

import "github.com/reconbench/reconbench/topologies/internal/config"

// row is a topology: an earlier one, and what it changes.
type row struct {
	name, base, summary string
	change              func(*config.Config)
}

// ladder lists the topologies. The first seven follow Fission's own commits, one change at a time.
func ladder() []row {
	return []row{
		{"baseline", "", "a controller for each kind and backend, and standalone informer factories",
			func(c *config.Config) { *c = config.Default() }},
		{"env-merged", "baseline", "one Environment controller",
			func(c *config.Config) { c.MergedEnvironment = true }},
		{"fn-merged", "env-merged", "one Function controller, with one worker",
			func(c *config.Config) { c.MergedFunction = true }},
		{"one-cache", "fn-merged", "no standalone factories: the manager's cache, scoped by label",
			func(c *config.Config) { c.OneCache = true }},
		{"finalizer", "one-cache", "the clean-up finalizer",
			func(c *config.Config) { c.Finalizer, c.DrainFinalizer = true, true }},
		{"self-heal", "finalizer", "delete-only Deployment and Service watches",
			func(c *config.Config) { c.Heal = config.HealLabels }},
		{"rfc0004", "self-heal", "ten Function workers: RFC-0004 as shipped",
			func(c *config.Config) { c.Workers = 10 }},
		{"rfc0004-design", "rfc0004", "level-triggered, with mapped watches: RFC-0004 as designed",
			func(c *config.Config) { c.LevelTriggered = true }},
		{"fn-shared", "baseline", "three Function controllers with shared predicates and state, which the RFC rejected",
			func(c *config.Config) { c.SharedFunction = true }},
	}
}

// configOf returns the configuration of a row, before any knob.
func configOf(name string) (config.Config, bool) {
	for _, r := range ladder() {
		if r.name == name {
			c, _ := configOf(r.base)
			r.change(&c)
			return c, true
		}
	}
	return config.Config{}, false
}
