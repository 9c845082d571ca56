package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

const outUsage = "the result folder, a new or empty `DIR` (default: a new one under results/)"

// defaultOut has the process id in it, so that two runs that start together get two folders.
func defaultOut() string {
	return filepath.Join("results", fmt.Sprintf("%s-%d", time.Now().Format("20060102-150405"), os.Getpid()))
}

// hideFromGit keeps a folder out of the user's `git status`. If it cannot be written, storing the result tells of that.
func hideFromGit(dir string) { _ = result.WriteFile(dir, ".gitignore", []byte("*\n")) }

// conclude reports on a finished run and applies its gate. A shard has too few trials to judge: merge does that.
func conclude(cmd *cobra.Command, folder *result.Folder) error {
	summary, err := report(cmd, folder, reports.Terminal)
	if err != nil || folder.Run.Shard.Count > 1 {
		return err
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		if err := appendFile(path, filepath.Join(folder.Dir, reports.CommentFile)); err != nil {
			cmd.PrintErrln("reconbench: the step summary was not written:", err)
		}
	}
	return runOutcome(folder.Run, summary)
}

func appendFile(to, from string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(to, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(append(data, '\n'))
	return errors.Join(err, f.Close())
}

type printer func(io.Writer, *result.Folder, *result.Summary, reports.TerminalOptions) error

// report writes everything that follows from a folder's captures, and prints the result.
func report(cmd *cobra.Command, folder *result.Folder, show printer) (*result.Summary, error) {
	summary, err := writeReports(folder)
	if summary == nil {
		return nil, err
	}
	if err := pointTo(cmd, folder.Dir, reports.PageFile, err, show(cmd.OutOrStdout(), folder, summary, terminalOptions())); err != nil {
		return nil, err
	}
	if summary.Gate != nil {
		cmd.PrintErrf("For the pull request: %s\n", filepath.Join(folder.Dir, reports.CommentFile))
	}
	return summary, nil
}

// publish writes a report's files, and prints it.
func publish(cmd *cobra.Command, dir string, r reports.Report) error {
	return pointTo(cmd, dir, r.Files[0].Name, writeAll(dir, r.Files), r.Print(cmd.OutOrStdout(), terminalOptions()))
}

// pointTo names the page of a report, if that was written and printed. Callers try both, so that a full disk does not
// keep a result from being shown.
func pointTo(cmd *cobra.Command, dir, page string, writeErr, printErr error) error {
	err := errors.Join(writeErr, printErr)
	if err == nil {
		cmd.PrintErrf("\nFull report: %s\n", filepath.Join(dir, page))
	}
	return err
}

// writeReports returns the summary also if its files cannot be written. A run that has not begun is nil, and has neither.
func writeReports(folder *result.Folder) (*result.Summary, error) {
	if folder == nil {
		return nil, nil
	}
	baseWorkload, err := result.OpenIfBegun(filepath.Join(folder.Dir, result.BaseWorkloadDir))
	if err == nil {
		_, err = writeReports(baseWorkload)
	}
	if err != nil {
		return nil, err
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		return nil, err
	}
	if err := result.WriteJSON(folder.Dir, "summary.json", summary); err != nil {
		return summary, err
	}
	files, err := reports.Files(folder, summary)
	if err != nil {
		return nil, err
	}
	return summary, writeAll(folder.Dir, files)
}

func writeAll(dir string, files []reports.File) error {
	for _, file := range files {
		if err := result.WriteFile(dir, file.Name, file.Data); err != nil {
			return err
		}
	}
	return nil
}

func terminalOptions() reports.TerminalOptions {
	return reports.TerminalOptions{Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
