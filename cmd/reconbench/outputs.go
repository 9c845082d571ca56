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

// defaultOut has the process id in it, so that two runs that start together get two folders.
func defaultOut() string {
	return filepath.Join("results", fmt.Sprintf("%s-%d", time.Now().Format("20060102-150405"), os.Getpid()))
}

// hideFromGit keeps a folder that the user did not ask for out of their `git status`. It keeps any of
// compare's out too, or the next compare would take it for an edit to the working tree.
func hideFromGit(cmd *cobra.Command, folder *result.Folder) error {
	if cmd.Flags().Changed("out") && cmd.Name() != "compare" {
		return nil
	}
	return folder.WriteFile(".gitignore", []byte("*\n"))
}

// conclude reports on a finished run and applies its gate. A shard has too few trials to judge: merge does that.
func conclude(cmd *cobra.Command, folder *result.Folder) error {
	summary, err := report(cmd, folder)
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

// report writes everything that follows from a folder's captures, and prints the result.
func report(cmd *cobra.Command, folder *result.Folder) (*result.Summary, error) {
	return reportWith(reports.Terminal, cmd, folder)
}

type printer func(io.Writer, *result.Folder, *result.Summary, reports.TerminalOptions) error

func reportWith(show printer, cmd *cobra.Command, folder *result.Folder) (*result.Summary, error) {
	summary, err := writeReports(folder)
	if summary == nil {
		return nil, err
	}
	// A full disk keeps the files from being written, but not the result from being shown.
	if err := errors.Join(err, show(cmd.OutOrStdout(), folder, summary, terminalOptions())); err != nil {
		return nil, err
	}
	cmd.PrintErrf("\nReport and charts: %s\n", filepath.Join(folder.Dir, reports.PageFile))
	if summary.Gate != nil {
		cmd.PrintErrf("For the pull request: %s\n", filepath.Join(folder.Dir, reports.CommentFile))
	}
	return summary, nil
}

func writeReports(folder *result.Folder) (*result.Summary, error) {
	if dir := filepath.Join(folder.Dir, result.BaseWorkloadDir); result.Begun(dir) {
		inner, err := result.Open(dir)
		if err == nil {
			_, err = writeReports(inner)
		}
		if err != nil {
			return nil, err
		}
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		return nil, err
	}
	if err := folder.SaveSummary(summary); err != nil {
		return summary, err
	}
	files, err := reports.Files(folder, summary)
	if err != nil {
		return nil, err
	}
	return summary, writeAll(folder.WriteFile, files)
}

func writeAll(write func(name string, data []byte) error, files []reports.File) error {
	for _, file := range files {
		if err := write(file.Name, file.Data); err != nil {
			return err
		}
	}
	return nil
}

func terminalOptions() reports.TerminalOptions {
	return reports.TerminalOptions{Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
