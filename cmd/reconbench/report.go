package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/result"
)

func newReportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report DIR",
		Short:   "Rebuild a result folder's summary, report and charts from its raw captures",
		Example: "  reconbench report results/large",
		Args:    arguments(1, 1, "one result folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if result.IsSweep(args[0]) {
				return rebuildSweep(cmd, args[0])
			}
			if result.IsBisection(args[0]) {
				b, err := result.OpenBisection(args[0])
				if err != nil {
					return usageError{err}
				}
				return reportBisection(cmd, args[0], b)
			}
			if result.IsHunt(args[0]) {
				h, err := result.OpenHunt(args[0])
				if err != nil {
					return usageError{err}
				}
				return reportHunt(cmd, args[0], h)
			}
			if evidence.IsPack(args[0]) {
				pack, err := evidence.Open(args[0])
				if err != nil {
					return usageError{err}
				}
				return reportOnPack(cmd, pack)
			}
			folder, err := result.Open(args[0])
			if err != nil {
				return usageError{err}
			}
			if _, err = report(cmd, folder); err != nil {
				return err
			}
			return folder.SaveOperations()
		},
	}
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
			if out == "" {
				out = defaultOut()
			}
			folder, err := analysis.Import(args[0], args[1], out)
			if err != nil {
				return err
			}
			_, err = report(cmd, folder)
			return errors.Join(err, hideFromGit(cmd, folder))
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the result folder, a new or empty `DIR` (default: a new one under results/)")
	return cmd
}
