package workloads

import (
	"io"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
)

// Replay judges a trial's history.jsonl.gz, with no cluster and no workload file. It gives the reports that the trial's
// session gave, one for each checkpoint.
func Replay(file io.Reader) ([]Report, error) {
	started, judged, err := judge.Replay(history.Read(file))
	var reports []Report
	for _, report := range judged {
		reports = append(reports, reportOf(started, report))
	}
	return reports, err
}
