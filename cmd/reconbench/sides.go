package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/topologies"
)

// isFile goes by the form of a side alone, so that a stray file cannot hide a topology.
func isFile(side string) bool {
	source := topologies.Source(side)
	return strings.ContainsRune(source, filepath.Separator) || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(source))
}

func isSubjectFile(side string) bool { return isFile(side) && !topologies.IsFile(side) }

func parseSide(side string) (bench.Subject, error) {
	if isSubjectFile(side) {
		return bench.LoadSubject(side)
	}
	return topologySubject(side)
}

// topologySubject describes a topology as command lines, so that it is measured like any other program.
func topologySubject(side string) (bench.Subject, error) {
	topology, err := topologies.Parse(side)
	if err != nil {
		return bench.Subject{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return bench.Subject{}, fmt.Errorf("finding this program, to serve the topologies: %w", err)
	}
	verbatim := func(text string) string { return "{{" + strconv.Quote(text) + "}}" }
	s := bench.Subject{
		Name: topology.Name, Bin: self, Model: true, CRDs: topology.CRDs, Namespaces: topology.Namespaces(),
		Run: []string{
			"{{.Bin}}", "serve", verbatim(side), "--kubeconfig", "{{.Kubeconfig}}",
			"--metrics-bind-address", "{{.MetricsAddr}}", "--pprof-bind-address", "{{.PprofAddr}}",
			// An older revision lacks the flag, so without a prefix it gets the mark that ends the flags.
			"{{with .NamespacePrefix}}--namespace-prefix={{.}}{{else}}--{{end}}",
		},
		Ready: bench.Endpoint{URL: "http://{{.MetricsAddr}}/readyz"},
	}
	if isFile(side) {
		s.Run[2], s.Files = "{{.Files}}/topology.yaml", map[string]string{"topology.yaml": verbatim(string(topology.File))}
	}
	whole, replicas := s, topology.Processes()
	for _, name := range slices.Sorted(maps.Keys(replicas)) {
		p := whole
		if p.Name, p.Replicas, p.Run = name, replicas[name], slices.Insert(slices.Clone(p.Run), 3, "--process="+name); p.Replicas > 1 {
			p.Ready.URL = "" // One that stands by never syncs.
		}
		s.Processes = append(s.Processes, p)
	}
	return s, nil
}
