package topologies_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/reconbench/reconbench/topologies"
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
	// knob workers is given twice in "rfc0004,workers=1,workers=2"
}

// Serve needs a cluster that has Fission's CRDs and the topology's namespaces.
func ExampleServe() {
	topology, err := topologies.Parse("rfc0004,workers=1")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err = topologies.Serve(ctx, topology, topologies.ServeOptions{Kubeconfig: "kubeconfig", MetricsAddr: "127.0.0.1:8080", Log: os.Stderr})
	if err != nil {
		log.Print(err)
	}
}
