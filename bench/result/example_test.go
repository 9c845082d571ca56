package result_test

import (
	"fmt"
	"log"

	"github.com/reconbench/reconbench/bench/result"
)

func ExampleOpen() {
	folder, err := result.Open("../../cmd/reconbench/testdata/format1/result")
	if err != nil {
		log.Fatal(err)
	}
	for _, side := range folder.Run.Sides {
		fmt.Printf("%s: %d valid of %d planned\n", side.Name, len(folder.Valid(side.Name)), folder.Run.Trials)
	}
	// Output:
	// baseline: 1 valid of 2 planned
	// rfc0004: 1 valid of 2 planned
}

func ExampleSummary_Metric() {
	// A summary comes from analysis.Summarize, or from decoding summary.json.
	summary := result.Summary{Metrics: []result.Metric{{Name: "api/writes", Phase: result.AllPhases, Values: []result.Value{
		{Side: "old", Median: new(320.0)},
		{Side: "new", Median: new(250.0), Verdict: result.Unsure, ReasonCode: result.LowerButWrong},
	}}}}

	if writes, ok := summary.Metric("api/writes", result.AllPhases); ok {
		v := writes.Values[1]
		fmt.Println(v.Side, *v.Median, v.Verdict, v.ReasonCode)
	}
	// Output: new 250 unsure lower-but-wrong
}
