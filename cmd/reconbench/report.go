package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reconbench/reconbench/bench/analysis"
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
			folder, err := result.Open(args[0])
			if err != nil {
				return usageError{err}
			}
			return report(cmd, folder)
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
			if errors.Is(err, analysis.ErrBadInput) {
				return usageError{err}
			} else if err != nil {
				return err
			}
			return report(cmd, folder)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the result folder, a new or empty `DIR` (default: a new one under results/)")
	return cmd
}

// defaultOut has the process id in it, so that two runs that start together get two folders.
func defaultOut() string {
	return filepath.Join("results", fmt.Sprintf("%s-%d", time.Now().Format("20060102-150405"), os.Getpid()))
}

// report writes everything that follows from a folder's captures, and prints the result.
func report(cmd *cobra.Command, folder *result.Folder) error {
	summary, err := writeReports(folder)
	if err != nil {
		return err
	}
	options := reports.TerminalOptions{Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
	if err := reports.Terminal(cmd.OutOrStdout(), folder, summary, options); err != nil {
		return err
	}
	cmd.PrintErrf("\nReport and charts: %s\n", filepath.Join(folder.Dir, "report.md"))
	return nil
}

func writeReports(folder *result.Folder) (*result.Summary, error) {
	summary, err := analysis.Summarize(folder)
	if err != nil {
		return nil, err
	}
	if err := folder.SaveSummary(summary); err != nil {
		return nil, err
	}
	files, err := reports.Files(folder, summary)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := folder.WriteFile(file.Name, file.Data); err != nil {
			return nil, err
		}
	}
	return summary, nil
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
