package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/topologies"
	fissionv1 "github.com/reconbench/reconbench/topologies/api/v1"
)

func parseSides(args []string) ([]bench.Subject, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, to serve the topologies: %w", err)
	}
	sides := make([]bench.Subject, len(args))
	for i, arg := range args {
		if sides[i], err = topologySubject(self, arg); err != nil {
			return nil, err
		}
	}
	return sides, nil
}

// topologySubject describes a built-in side as a command line, so that it is measured like any other program.
func topologySubject(bin, side string) (bench.Subject, error) {
	topology, err := topologies.Parse(side)
	if err != nil {
		return bench.Subject{}, usageError{err}
	}
	crds, err := fissionv1.CRDs()
	if err != nil {
		return bench.Subject{}, err
	}
	return bench.Subject{
		Name: side,
		Bin:  bin,
		Run: []string{
			"{{.Bin}}", "serve", "{{" + strconv.Quote(side) + "}}", "--kubeconfig", "{{.Kubeconfig}}",
			"--metrics-bind-address", "{{.MetricsAddr}}", "--pprof-bind-address", "{{.PprofAddr}}",
		},
		CRDs:       crds,
		Namespaces: topology.Namespaces(),
		ReadyURL:   "http://{{.MetricsAddr}}/readyz",
	}, nil
}
