package bench_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

func ExampleLoadSubject() {
	subject, err := bench.LoadSubject("../examples/greeter/.reconbench/subject.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(subject.Name, subject.Run)
	fmt.Println(subject.CRDs[0].Name)
	// Output:
	// greeter [{{.Bin}} --metrics-bind-address={{.MetricsAddr}}]
	// greetings.examples.reconbench.test
}

// This compares an operator with itself under another setting. Run builds it, and starts the cluster.
func ExampleRun() {
	out, err := os.MkdirTemp("", "result")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(out) }()
	workload, err := workloads.Load("../examples/greeter/.reconbench/workload.yaml", map[string]string{"greetings": "2", "operations": "2", "linger": "0s", "timeout": "1m"})
	if err != nil {
		panic(err)
	}
	plan, err := workload.Plan(workload.Seed())
	if err != nil {
		panic(err)
	}
	reference := bench.Subject{Name: "plain", Dir: "../examples/greeter", Build: []string{"go", "build", "-o", "{{.Bin}}", "./cmd"}, Run: []string{"{{.Bin}}"}}
	frugal := reference
	frugal.Name, frugal.Env = "frugal", map[string]string{"GOMEMLIMIT": "64MiB"}

	// A quick run gives values. Leave out Quick and MaxLag for verdicts.
	folder, err := bench.Run(context.Background(), bench.Options{Sides: []bench.Subject{reference, frugal}, Plan: plan, Out: out, Quick: true, MaxLag: time.Minute})
	if err != nil {
		panic(err)
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		panic(err)
	}
	creates, _ := summary.Metric("api/create/configmaps", result.AllPhases)
	for _, value := range creates.Values {
		fmt.Println(value.Side, "created", *value.Median, "ConfigMaps")
	}
	// Output:
	// plain created 2 ConfigMaps
	// frugal created 2 ConfigMaps
}

// Merge joins the folders of runs that each had an [Options.Shard]. These two are made up; [result.Open] reads real ones.
func ExampleMerge() {
	dir, err := os.MkdirTemp("", "shards")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var shards []*result.Folder
	for _, round := range []int{2, 1} {
		run := result.Run{Sides: []result.Side{{Name: "greeter"}}, Trials: 2, Shard: result.Shard{Index: round, Count: 2}}
		shard, err := result.Create(filepath.Join(dir, fmt.Sprint("shard-", round)), run)
		if err != nil {
			panic(err)
		}
		if err := shard.AddTrial(result.Trial{Side: "greeter", Round: round}, nil); err != nil {
			panic(err)
		}
		shards = append(shards, shard)
	}

	merged, err := bench.Merge(shards, filepath.Join(dir, "whole"))
	if err != nil {
		panic(err)
	}
	for _, trial := range merged.Trials {
		fmt.Println(trial.Side, "round", trial.Round)
	}
	// Output:
	// greeter round 1
	// greeter round 2
}
