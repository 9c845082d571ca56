package main

import (
	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/reports"
)

func newCheckCommand() *cobra.Command {
	flags := runFlags{run: bench.Options{Quick: true, Trace: true}}
	cmd := &cobra.Command{
		Use:   "check [SIDE]",
		Short: "Say whether a workload exercises one side, and what is wrong with it",
		Long: `Check runs one trial of one side. It lists the side's violations and findings, such as hot loops,
writes that change nothing and caches of foreign objects, each with its usual remedy. It then
searches for inputs that reach more of the code, and says how much of it ran.

It exits 1 on a violation or a panic, and 3 if the side could not be judged, as when a controller
never starts. Any other finding leaves the exit code alone.

SIDE is a topology or a subject file, by default .reconbench/subject.yaml.`,
		Example: `  reconbench check
  reconbench check --set objects=50 --out results/large
  reconbench check baseline --workload drift`,
		Args: arguments(0, 1, "at most one side"),
		RunE: runE(&flags, flags.runOptions, func(cmd *cobra.Command, options bench.Options) error {
			folder, err := flags.runAndExplore(cmd, options)
			if folder == nil {
				return err
			}
			if err != nil {
				cmd.PrintErrf("The logs are in %s\n", folder.Dir)
				return err
			}
			summary, err := report(cmd, folder, reports.Check)
			if err != nil {
				return err
			}
			return checkOutcome(summary)
		}),
	}
	flags.registerTrial(cmd)
	flags.registerExplore(cmd)
	return cmd
}
