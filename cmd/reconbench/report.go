package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

func newReportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report DIR",
		Short:   "Rebuild a result folder's summary, report and charts from its raw captures",
		Example: "  reconbench report results/large",
		Args:    arguments(1, 1, "one result folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch dir := args[0]; {
			case result.SweepManifest.In(dir):
				return rebuild(cmd, dir, result.OpenSweep, func(cmd *cobra.Command, _ string, folder *result.SweepFolder) error {
					_, err := reportSweep(cmd, folder)
					return err
				})
			case result.BisectionManifest.In(dir):
				return rebuild(cmd, dir, result.OpenBisection, reportBisection)
			case result.HuntManifest.In(dir):
				return rebuild(cmd, dir, result.HuntManifest.Read, reportHunt)
			case evidence.IsPack(dir):
				return reportPack(cmd, dir)
			}
			folder, err := result.Open(args[0])
			if err != nil {
				return usageError{err}
			}
			if _, err = report(cmd, folder, reports.Terminal); err != nil {
				return err
			}
			return folder.SaveOperations()
		},
	}
}

func rebuild[T any](cmd *cobra.Command, dir string, open func(dir string) (T, error), report func(*cobra.Command, string, T) error) error {
	record, err := open(dir)
	if err != nil {
		return usageError{err}
	}
	return report(cmd, dir, record)
}

func newDiffCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare goroutine or heap profiles that were captured elsewhere",
		Long: `Diff analyses profiles with no cluster. Each side is a pprof file, a debug=1 or debug=2 dump, a
folder that holds one capture, or a folder of such folders, which are several samples.`,
		Example: "  reconbench diff before/goroutine.pb.gz after/goroutine.pb.gz\n  reconbench diff captures/main captures/pr --out results/pr",
		Args:    arguments(2, 2, "two files or folders, before and after"),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := analysis.Import(args[0], args[1], cmp.Or(out, defaultOut()))
			if err != nil {
				return err
			}
			if out == "" {
				hideFromGit(folder.Dir)
			}
			_, err = report(cmd, folder, reports.Terminal)
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", outUsage)
	return cmd
}
