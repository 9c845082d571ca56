package bench_test

import (
	"context"
	"fmt"
	"log"
	"os"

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
	workload, err := workloads.Load("../examples/greeter/.reconbench/workload.yaml", nil)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := workload.Plan(workload.Seed())
	if err != nil {
		log.Fatal(err)
	}
	reference, err := bench.LoadSubject("../examples/greeter/.reconbench/subject.yaml")
	if err != nil {
		log.Fatal(err)
	}
	frugal := reference
	frugal.Name, frugal.Env = "frugal", map[string]string{"GOMEMLIMIT": "16MiB"}

	folder, err := bench.Run(context.Background(), bench.Options{
		Sides: []bench.Subject{reference, frugal}, Plan: plan, Out: "results/frugal", Log: os.Stderr,
	})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		log.Fatal(err)
	}
	if cpu, ok := summary.Metric("cpu/seconds", result.AllPhases); ok {
		fmt.Println(cpu.Values[1].Side, cpu.Values[1].Verdict)
	}
}

// Merge joins the folders of runs that each had an [Options.Shard].
func ExampleMerge() {
	var shards []*result.Folder
	for _, dir := range []string{"results/shard-1", "results/shard-2"} {
		shard, err := result.Open(dir)
		if err != nil {
			log.Fatal(err)
		}
		shards = append(shards, shard)
	}
	merged, err := bench.Merge(shards, "results/whole")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(merged.Trials), "trials")
}
