package topologies

import "time"

// WithReaperInterval spares tests the five seconds between the reaper's passes.
func (t Topology) WithReaperInterval(interval time.Duration) Topology {
	t.config.ReaperInterval = interval
	return t
}

// Wiring is all that bears on how it runs.
func (t Topology) Wiring() any { return t.config }
