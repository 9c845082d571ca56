package result

// Adaptive has the limits of a run that adds rounds until its result is known.
type Adaptive struct {
	MaxRounds  int     `json:"maxRounds"`
	MaxSeconds float64 `json:"maxSeconds"`
	// Ended is empty while the run goes on, or if it was interrupted.
	Ended Ending `json:"ended,omitempty"`
}

// Ending says why an adaptive run stopped adding rounds.
type Ending string

// The endings of an adaptive run.
const (
	// EndedKnown is a run in which nothing was left that more rounds could decide.
	EndedKnown      Ending = "known"
	EndedRoundLimit Ending = "round-limit"
	EndedTimeLimit  Ending = "time-limit"
)

// Serial says why a run's trials had to run one at a time. Its cause says which other fields are set.
type Serial struct {
	Cause SerialCause `json:"cause"`
	Side  string      `json:"side,omitempty"`
	// Alone and Together are the side's figures for Metric, with no other trial running and with some.
	Metric   string  `json:"metric,omitempty"`
	Alone    float64 `json:"alone,omitempty"`
	Together float64 `json:"together,omitempty"`
}

// SerialCause is what kept trials from running at the same time.
type SerialCause string

// The causes.
const (
	// SerialSharedPorts is a machine whose sandbox cannot give each subject ports of its own.
	SerialSharedPorts SerialCause = "shared-ports"
	// Only the results of older releases have SerialFixedPort and SerialFixedFolder, for a Side that needed one.
	SerialFixedPort   SerialCause = "fixed-port"
	SerialFixedFolder SerialCause = "fixed-folder"
	// SerialOneCluster is a run on an existing cluster.
	SerialOneCluster SerialCause = "one-cluster"
	// SerialSlowed is a Side whose Metric rose from Alone to Together.
	SerialSlowed SerialCause = "slowed"
	// SerialMiscounted is a Side whose count of Metric went from Alone to Together in its untimed trials.
	SerialMiscounted SerialCause = "miscounted"
	// SerialOverloaded is a machine that had hardly any CPU time left.
	SerialOverloaded SerialCause = "overloaded"
	// SerialInvalid is a Side whose trial lagged or failed beside others.
	SerialInvalid SerialCause = "invalid"
)
