package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

func newCompareCommand() *cobra.Command {
	var flags runFlags
	var base, head string
	cmd := &cobra.Command{
		Use:   "compare --base REF [--head REF] [SIDE]",
		Short: "Run one side at two git revisions, and gate the difference",
		Long: `Compare builds a side at two revisions, away from your checkout, and runs both under one workload.
It exits 1 on a significant regression over budget, a new violation, or a gated metric that
disappeared, and writes comment.md for the pull request. If the workload or the gate differs from
the base's, both versions apply.

It also says how much of the changed code ran, and searches for inputs that reach the rest and
show a difference. If none of it ran, the gate is inconclusive. Last, it has the head take over
the base's objects, and reports what that upgrade and its rollback do to them.

SIDE is a subject file, by default .reconbench/subject.yaml. In reconbench's own repository it may
be a topology.`,
		Example: `  reconbench compare --base main
  reconbench compare --base v1.2.0 --head v1.3.0 --trials 10
  reconbench compare --base main --shard 1/3 --out shard-1`,
		Args: arguments(0, 1, "at most one side"),
		RunE: runE(&flags, func(sides []string) (bench.Options, error) {
			options, err := flags.compareOptions(sides[0], base, head)
			if err == nil {
				flags.baseWorkload = flags.holdToBase(sides[0], &options)
			}
			return options, err
		}, flags.runAndReport, "base"),
	}
	cmd.Flags().StringVar(&base, "base", "", "the git `REF` to compare against (required)")
	cmd.Flags().StringVar(&head, "head", "", "the git `REF` to judge (default: the working tree, with uncommitted edits)")
	flags.register(cmd)
	flags.registerExplore(cmd)
	cmd.Flags().BoolVar(&flags.run.NoUpgrade, "no-upgrade", false, "do not have the head take over the base's objects")
	return cmd
}

func (f *runFlags) compareOptions(side, base, head string) (bench.Options, error) {
	// A mistake is named by the user's own file, and not by its copy in the cache.
	if _, err := parseSide(side); err != nil {
		return bench.Options{}, err
	}
	var sides []bench.Subject
	for _, at := range []struct{ name, ref string }{{"base", base}, {"head", head}} {
		subject, err := subjectAt(f.cmd.Context(), side, at.ref)
		if err != nil {
			return bench.Options{}, fmt.Errorf("the side %s: %w", at.name, err)
		}
		subject.Name = at.name
		sides = append(sides, subject)
	}
	found := *f // f.gate stays as it was typed.
	found.gate = cmp.Or(f.gate, companion(side, scaffold.GateName))
	options, err := found.options(side, sides)
	options.Gate = cmp.Or(options.Gate, bench.DefaultGate())
	return options, err
}

func subjectAt(ctx context.Context, side, ref string) (bench.Subject, error) {
	if !isSubjectFile(side) {
		return topologyAt(ctx, side, ref)
	}
	revision, err := bench.CheckOut(ctx, filepath.Dir(side), ref)
	if err != nil {
		return bench.Subject{}, err
	}
	s, err := revision.Subject(side)
	if err == nil && !s.IsBuilt() {
		err = fmt.Errorf("%s has no package or build, so there is nothing to build at a revision; 'reconbench run' compares ready programs", side)
	}
	return s, err
}

// topologyAt serves a topology from the reconbench of that revision, with that revision's CRDs.
func topologyAt(ctx context.Context, side, ref string) (bench.Subject, error) {
	const crds = "topologies/api/v1/crds"
	root, found := findUp(crds)
	if !found {
		return bench.Subject{}, fmt.Errorf("the topology %s can be compared across revisions only in reconbench's own repository; elsewhere give a subject file", side)
	}
	s, err := topologySubject(side)
	if err != nil {
		return s, err
	}
	if s.Revision, err = bench.CheckOut(ctx, root, ref); err != nil {
		return s, err
	}
	if s.Dir, err = s.Revision.Path(root); err != nil {
		return s, err
	}
	s.Bin, s.Package = "", "./cmd/reconbench"
	for i := range s.Processes {
		s.Processes[i].Bin, s.Processes[i].Package = s.Bin, s.Package
	}
	own, err := yamlfile.ReadCRDs(filepath.Join(s.Dir, crds))
	s.CRDs = slices.Concat(own, lists.Filter(s.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.ContainsFunc(own, func(other *apiextensionsv1.CustomResourceDefinition) bool { return other.Name == crd.Name })
	}))
	return s, err
}
