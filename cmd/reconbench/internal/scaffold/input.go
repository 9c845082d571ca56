package scaffold

import (
	"path"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/workload"
)

// Input returns what the workload is made from.
func (p *Project) Input() workload.Input {
	in := workload.Input{CRDs: p.crds, CRDPaths: []string{path.Join("..", CRDDir)}}
	for _, m := range p.manifests(samplesDir, new(notes)) {
		in.Files = append(in.Files, workload.File{Path: m.path, Objects: m.objects})
	}
	return in
}
