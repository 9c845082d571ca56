package topologies_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/topologies"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

func ExampleList() {
	for _, d := range topologies.List() {
		if d.Name == "baseline" || d.Name == "rfc0004" {
			fmt.Println(d.Name, "has", d.Controllers, "controllers")
		}
	}
	// Output:
	// baseline has 9 controllers
	// rfc0004 has 6 controllers
}

func ExampleParse() {
	for _, side := range []string{"rfc0004,workers=1", "rfc0004,workers=1,workers=2"} {
		_, err := topologies.Parse(side)
		fmt.Println(err)
	}
	// Output:
	// <nil>
	// workers is given twice in "rfc0004,workers=1,workers=2"
}

// Serve needs a cluster that has Fission's CRDs and the topology's namespaces. It runs until its context ends.
func ExampleServe() {
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	defer stop()
	topology, err := topologies.Parse("rfc0004,workers=1")
	if err != nil {
		panic(err)
	}
	crds, err := v1.CRDs()
	if err != nil {
		panic(err)
	}
	cluster, err := envtest.Start(ctx, envtest.Options{CRDs: crds, Namespaces: topology.Namespaces(), Controllers: envtest.None})
	if err != nil {
		panic(err)
	}
	defer func() { _ = cluster.Stop() }()
	tap, err := cluster.StartTap(1)
	if err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "serve")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	options := topologies.ServeOptions{Kubeconfig: filepath.Join(dir, "kubeconfig")}
	if err := os.WriteFile(options.Kubeconfig, tap.Kubeconfig(), 0o600); err != nil {
		panic(err)
	}

	// Once it has started, it looks for the autoscalers that an earlier process left.
	go func() {
		defer stop()
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			for _, r := range tap.Take().Requests {
				if r.Resource == "horizontalpodautoscalers" {
					fmt.Println("it sent a", r.Verb, "of", r.Resource)
					return
				}
			}
		}
	}()
	fmt.Println("it ended with", topologies.Serve(ctx, topology, options))
	// Output:
	// it sent a list of horizontalpodautoscalers
	// it ended with <nil>
}
