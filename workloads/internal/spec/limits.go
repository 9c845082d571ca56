package spec

import "time"

// The limits on a workload, and on its plan.
const (
	MaxObjects      = 200_000
	MaxOperations   = 500_000
	MaxBytes        = 128 << 20  // of requests and variables
	MaxCost         = 50_000_000 // of the expressions that planning evaluates
	MaxDuration     = 24 * time.Hour
	maxSets         = 200
	maxSteps        = 2_000
	maxWeight       = 1_000_000
	minRate         = 0.001
	maxRate         = 1e6
	maxEntriesBytes = 256 << 20
)
