package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/topologies"
	fissionv1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// isSubjectFile goes by the form of a side alone, so that a stray file cannot hide a topology.
func isSubjectFile(side string) bool {
	return strings.ContainsRune(side, filepath.Separator) || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(side))
}

func parseSide(side string) (bench.Subject, error) {
	if isSubjectFile(side) {
		return bench.LoadSubject(side)
	}
	return topologySubject(side)
}

// topologySubject describes a built-in side as a command line, so that it is measured like any other program.
func topologySubject(side string) (bench.Subject, error) {
	topology, err := topologies.Parse(side)
	if err != nil {
		return bench.Subject{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return bench.Subject{}, fmt.Errorf("finding this program, to serve the topologies: %w", err)
	}
	crds, err := fissionv1.CRDs()
	return bench.Subject{
		Name: side,
		Bin:  self,
		Run: []string{
			"{{.Bin}}", "serve", "{{" + strconv.Quote(side) + "}}", "--kubeconfig", "{{.Kubeconfig}}",
			"--metrics-bind-address", "{{.MetricsAddr}}", "--pprof-bind-address", "{{.PprofAddr}}",
			// An older revision lacks the flag, so without a prefix it gets the mark that ends the flags.
			"{{with .NamespacePrefix}}--namespace-prefix={{.}}{{else}}--{{end}}",
		},
		CRDs:       crds,
		Namespaces: topology.Namespaces(),
		Ready:      bench.Endpoint{URL: "http://{{.MetricsAddr}}/readyz"},
	}, err
}
