package workloads

import (
	"io"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
)

// What a phase came to. docs/workloads.md describes the outcomes and the kinds of violation.
type (
	// Report holds a phase's Operations, Violations and Marks, and the harness's own DriverLag and ObserverLag.
	Report = judge.Report
	// Operation is one planned operation, with its Latency and Outcome.
	Operation = judge.Operation
	// Violation is an end state that is wrong: its Kind, the Object and what was Expected.
	Violation = judge.Violation
	// Mark is a fault, and when it came into force.
	Mark = judge.Mark
)

// Replay judges a trial's history.jsonl.gz, with no cluster and no workload file. It gives the reports that the trial's
// session gave, one for each checkpoint.
func Replay(file io.Reader) ([]Report, error) { return judge.Replay(history.Read(file)) }
