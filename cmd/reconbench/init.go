package main

import (
	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/docs/schemas"
)

func newInitCommand() *cobra.Command {
	var options scaffold.Options
	var offline bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a subject and a workload for an operator's project",
		Long: `init reads the operator's main package, the manifests that deploy it, its CRDs and its samples, and writes
the files that run and compare look for in ` + scaffold.Dir + `, with schemas for editors. It keeps every file that exists.
Where it has to guess, it lists the candidates and the flag that chooses.

It then builds and tries the operator, and adds the CRDs of other projects that it needs. It exits 2 if a file
does not load or the build fails, and 3 if the operator does not start.`,
		Example: `  reconbench init
  helm template --include-crds charts/my-operator | reconbench init --manifests -
  reconbench check`,
		Args: arguments(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Stdin, options.Tried = cmd.InOrStdin(), !offline
			return scaffold.Init(cmd.Context(), options, scaffold.Host{
				Out: cmd.OutOrStdout(), Log: cmd.ErrOrStderr(), Schemas: schemas.Files(),
				Run: func(o bench.Options) (*result.Folder, error) { return runWithProgress(cmd, o) },
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Main, "main", "", "the `DIR` of the operator's main package")
	flags.StringArrayVar(&options.Manifests, "manifests", nil, "the `PATH` of what deploys it: a kustomization, rendered manifests, or - for stdin (repeatable)")
	flags.StringVar(&options.Manager, "manager", "", "the `DEPLOYMENT[/CONTAINER]` in the manifests that runs it")
	flags.StringArrayVar(&options.CRDs, "crds", nil, "the `PATH` of its CRDs, a file or a folder (repeatable)")
	flags.StringArrayVar(&options.Samples, "samples", nil, "the `PATH` of the samples to use, a file or a folder (repeatable)")
	flags.BoolVar(&offline, "offline", false, "do not build and try the operator: make the workload from the schemas alone")
	return cmd
}
