// Package scaffold derives a subject and a workload from an operator's repository.
//
// [Init] writes them, and amends them by what a trial of the operator shows.
// [Open] finds the main package, then how it is deployed, then its CRDs. The package source reads the Go code, settings
// chooses what to set on top of the manager's container, and workload makes the workload of the CRDs and samples.
package scaffold

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
)

// Dir is the folder, at the top of a project, that the files belong in.
const Dir = ".reconbench"

// Options are the user's choices. What is empty is searched for. Paths start at the folder given to [Open].
type Options struct {
	// Main is the folder of the main package.
	Main string
	// Manifests are kustomizations, files or folders, or "-" for Stdin.
	Manifests []string
	Stdin     io.Reader
	// Manager is DEPLOYMENT or DEPLOYMENT/CONTAINER.
	Manager string
	// CRDs and Samples are files or folders.
	CRDs, Samples []string
	// Tried says that a trial will show which CRDs of other projects are needed.
	Tried bool

	// ways are those that [Project.With] has added, and stdin is what was read of Stdin, to be read again.
	ways  []Way
	stdin []byte
}

// Project is what was found of an operator. Its paths start at the repository's root.
type Project struct {
	repo    *repository
	options Options
	dir     string
	notes   notes

	program    *source.Program
	deployment *deployment
	// others are the processes beside the manager.
	others []process
	// serves is set if the manager is the one that serves the webhooks.
	serves bool
	// own are the operator's CRDs, and borrowed those of others that it watches.
	own, borrowed []definition
	// webhooks are files that stand in for those that the deployment lacks.
	webhooks []*manifest
	samples  []*manifest
	settings settings.Choice
	// inDeployment and inSamples have the secret values that were replaced there.
	inDeployment, inSamples concealer
}

// Open reads the project in, above or below a folder. Any error is something that it lacks, or a mistake in its files.
func Open(ctx context.Context, dir string, options Options) (*Project, error) {
	repo, err := openRepository(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{repo: repo, options: options}
	if err := p.findProgram(); err != nil {
		return nil, err
	}
	p.dir = repo.projectOf(p.program.Dir)
	repo.narrow(p.dir, p.program.ModuleDirs)
	if err := p.findDeployment(ctx); err != nil {
		return nil, err
	}
	if err := p.findCRDs(); err != nil {
		return nil, err
	}
	if err := p.findSamples(); err != nil {
		return nil, err
	}
	if !p.takes(noWebhooks) {
		p.findWebhooks()
	}
	p.noteUnread()
	if err := p.concealSecrets(ctx); err != nil {
		return nil, err
	}
	return p.as(p.processes()[0]), ctx.Err()
}

// crds returns all that the subject installs.
func (p *Project) crds() []definition { return slices.Concat(p.own, p.borrowed) }

// Root returns the project's folder, as a path from the one given to [Open].
func (p *Project) Root() string { return filepath.FromSlash(p.repo.typed(p.dir)) }

// fromFiles returns a path as the generated files write it.
func (p *Project) fromFiles(name string) string { return relative(path.Join(p.dir, Dir), name) }

func relative(from, to string) string {
	rel, _ := filepath.Rel(from, to) // Both are absolute, or both start at the repository's root.
	return filepath.ToSlash(rel)
}
