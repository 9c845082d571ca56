package sweep_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/sweep"
	"github.com/reconbench/reconbench/workloads"
)

func ExampleParse() {
	fmt.Println(sweep.Parse("functions=80,10,40,20"))
	// Output: functions [10 20 40 80] <nil>
}

// Run builds the subject and starts a control plane, so this example is compiled but not run.
func ExampleRun() {
	subject, err := bench.LoadSubject("subject.yaml")
	if err != nil {
		log.Fatal(err)
	}
	options := sweep.Options{Key: "widgets", Sides: []string{subject.Name}, Out: "sweep"}
	for _, value := range []string{"10", "20", "40", "80"} {
		spec, err := workloads.Load("workload.yaml", map[string]string{options.Key: value})
		if err != nil {
			log.Fatal(err)
		}
		plan, err := spec.Plan(1)
		if err != nil {
			log.Fatal(err)
		}
		options.Points = append(options.Points, sweep.Point{Value: value, Run: bench.Options{Sides: []bench.Subject{subject}, Plan: plan, Trials: 3}})
	}
	folder, err := sweep.Run(context.Background(), options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(folder.Dir)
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
	_, err := result.CreateSweep(dir, result.SweepPlan{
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
