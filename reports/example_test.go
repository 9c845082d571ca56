package reports_test

import (
	"fmt"
	"log"
	"os"
	"path"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

// comparison stands in for result.Open and analysis.Summarize.
func comparison() (*result.Folder, *result.Summary) {
	folder := &result.Folder{Run: result.Run{
		Sides: []result.Side{{Name: "old"}, {Name: "new"}}, Seed: 1, Trials: 6,
		Workload: result.Workload{Name: "widgets", Phases: []string{"churn"}},
	}}
	return folder, &result.Summary{
		Sides: []string{"old", "new"}, Phases: []string{"churn"}, Trials: []int{6, 6},
		Assessment: &result.Assessment{
			Headlines: []result.Row{{Metric: "api/writes", Phase: result.AllPhases}},
			Sides:     []result.SideAssessment{{Side: "old"}, {Side: "new"}},
		},
		Metrics: []result.Metric{{Name: "api/writes", Phase: result.AllPhases, Unit: "requests", Headline: true, Values: []result.Value{
			{Side: "old", Median: new(400.0)},
			{Side: "new", Median: new(300.0), Verdict: result.Better, Change: &result.Change{Estimate: -100, Relative: new(-0.25)}},
		}}},
		Caveats: []result.Caveat{{Kind: result.CaveatResumed, Count: 1}},
	}
}

func ExampleTerminal() {
	folder, summary := comparison()
	if err := reports.Terminal(os.Stdout, folder, summary, reports.TerminalOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Against old, new is better in 1 figure.
	// - Better: API writes 400 → 300 (-25%).
	// Workload widgets, seed 1: old (reference, 6 trials), new (6 trials).
	//
	// Warnings
	// - The run was resumed 1 time, so the machine may not have been in one state for all its trials.
}

func ExampleFiles() {
	files, err := reports.Files(comparison())
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range files {
		// Folder.WriteFile(file.Name, file.Data) would store it.
		if path.Dir(file.Name) != "charts" {
			fmt.Println(file.Name)
		}
	}
	// Output:
	// report.html
	// report.md
	// comment.md
	// bench.txt
}
