package sweep_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/sweep"
	"github.com/reconbench/reconbench/workloads"
)

func ExampleParse() {
	fmt.Println(sweep.Parse("functions=80,10,40,20"))
	// Output: functions [10 20 40 80] <nil>
}

// Run builds the subject, and starts a control plane for the points.
func ExampleRun() {
	out, err := os.MkdirTemp("", "sweep")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(out) }()
	subject := bench.Subject{Name: "greeter", Dir: "../../examples/greeter", Build: []string{"go", "build", "-o", "{{.Bin}}", "./cmd"}, Run: []string{"{{.Bin}}"}}
	options := sweep.Options{Key: "greetings", Sides: []string{subject.Name}, Out: out}
	for _, value := range []string{"1", "2"} {
		params := map[string]string{options.Key: value, "operations": "1", "linger": "0s", "timeout": "1m"}
		spec, err := workloads.Load("../../examples/greeter/.reconbench/workload.yaml", params)
		if err != nil {
			panic(err)
		}
		plan, err := spec.Plan(1)
		if err != nil {
			panic(err)
		}
		run := bench.Options{Sides: []bench.Subject{subject}, Plan: plan, Quick: true, MaxLag: time.Minute}
		options.Points = append(options.Points, sweep.Point{Value: value, Run: run})
	}
	folder, err := sweep.Run(context.Background(), options)
	if err != nil {
		panic(err)
	}
	for _, point := range folder.Points {
		fmt.Println("greetings:", point.Run.Workload.Params["greetings"], "operations:", len(point.Valid(subject.Name)[0].Operations))
	}
	// Output:
	// greetings: 1 operations: 3
	// greetings: 2 operations: 5
}

func ExampleSummarize() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if err := writeSweep(dir); err != nil {
		panic(err)
	}

	folder, err := result.OpenSweep(dir)
	if err != nil {
		panic(err)
	}
	summary, err := sweep.Summarize(folder, nil)
	if err != nil {
		panic(err)
	}
	series := summary.Series[0]
	fit := series.Curves[0].Fit
	fmt.Printf("%s is %s: %g a widget\n", series.Name, fit.Shape, fit.Line.Slope)
	// Output: api/requests is linear: 3 a widget
}

// writeSweep stands in for Run, with an operator that makes five requests and then three for each widget.
func writeSweep(dir string) error {
	err := result.SweepManifest.Write(dir, &result.SweepPlan{
		Key: "widgets", Values: []string{"10", "20", "30", "40"}, PlanHashes: make([]string, 4),
		Sides: []string{"operator"}, Metrics: []string{"api/requests"},
	})
	if err != nil {
		return err
	}
	run := result.Run{Trials: 1, Sides: []result.Side{{Name: "operator"}}, Workload: result.Workload{Phases: []string{"populate"}}}
	for i, widgets := range []int64{10, 20, 30, 40} {
		point, err := result.Create(filepath.Join(dir, result.PointDir(i)), run)
		if err != nil {
			return err
		}
		cost := &result.APICost{Requests: []result.Requests{{Verb: "get", Resource: "widgets", Status: 200, Count: 5 + 3*widgets}}}
		trial := result.Trial{Side: "operator", Round: 1, Attempt: 1, Phases: []result.Phase{{Name: "populate", End: 1, API: cost}}}
		if err := point.AddTrial(trial, nil); err != nil {
			return err
		}
	}
	return nil
}
