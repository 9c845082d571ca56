package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reconbench/reconbench/bench/result"
)

type runFunc = func(cmd *cobra.Command, args []string) error

// resumable gives a command the form `--resume DIR`.
func (f *runFlags) resumable(run runFunc) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		if dir, ok := f.folderToResume(cmd, args); ok {
			return resumeRecorded(cmd, dir)
		}
		return run(cmd, args)
	}
}

// resumeRecorded completes the run, sweep, bisection or hunt in dir by repeating the command that the folder records,
// with the flags that were typed now. One that would change what is measured is then refused like any other mismatch.
func resumeRecorded(cmd *cobra.Command, dir string) error {
	recorded, err := recordedCommand(dir)
	if err != nil {
		return usageError{err}
	}
	recorded = append(recorded, furtherFlags(cmd)...)
	repeat, _, err := newRootCommand().Find(recorded[1:2])
	if err == nil {
		// The folder may have moved, so its present name wins over a recorded one.
		err = errors.Join(repeat.ParseFlags(recorded[2:]), repeat.Flags().Set("out", dir), repeat.Flags().Set("resume", "true"))
	}
	if err != nil {
		return usageError{fmt.Errorf("the command recorded in %s: %w", dir, err)}
	}
	args := repeat.Flags().Args()
	if len(args) == 0 {
		if args, err = withProjectSubject(nil); err != nil {
			return usageError{err}
		}
	}
	repeat.SetContext(context.WithValue(cmd.Context(), repeatedKey{}, recorded))
	return repeat.RunE(repeat, args)
}

func furtherFlags(cmd *cobra.Command) (words []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flag.Name != "resume" && flag.Name != "out" {
				words = append(words, "--"+flag.Name+"="+value)
			}
		}
	})
	return words
}

type repeatedKey struct{}

// commandLine is what a result records as the way to reproduce it. A resumed one keeps its first command.
func commandLine(ctx context.Context) []string {
	if recorded, ok := ctx.Value(repeatedKey{}).([]string); ok {
		return recorded
	}
	return append([]string{"reconbench"}, os.Args[1:]...)
}

func recordedCommand(dir string) ([]string, error) {
	var recorded, writers []string
	switch {
	case result.IsHunt(dir):
		h, err := result.OpenHunt(dir)
		if err != nil {
			return nil, err
		}
		recorded, writers = h.Command, []string{"hunt"}
	case result.IsSweep(dir):
		folder, err := result.OpenSweep(dir)
		if err != nil {
			return nil, err
		}
		recorded, writers = folder.Plan.Command, []string{"sweep"}
	default:
		run := dir
		if writers = []string{"run", "compare"}; result.IsBisection(dir) {
			run, writers = filepath.Join(dir, result.BisectEnds), []string{"bisect"}
		}
		folder, err := result.Open(run)
		if err != nil {
			return nil, err
		}
		recorded = folder.Run.Command
	}
	if len(recorded) < 2 || !slices.Contains(writers, recorded[1]) {
		return nil, fmt.Errorf("%s was not written by %s, so repeat the command that wrote it", dir, strings.Join(writers, " or "))
	}
	return recorded, nil
}

// folderToResume returns the result folder if the user gave that in place of a side, or described no run besides it.
func (f *runFlags) folderToResume(cmd *cobra.Command, args []string) (string, bool) {
	further := furtherFlags(cmd)
	switch {
	case !f.resume:
		return "", false
	case len(args) == 1 && f.out == "":
		info, err := os.Stat(args[0])
		return args[0], len(further) == 0 || err == nil && info.IsDir()
	case len(args) > 0 || f.out == "":
		return "", false
	}
	// A secret parameter is not recorded, so --set comes again.
	onlySet := !slices.ContainsFunc(further, func(flag string) bool { return !strings.HasPrefix(flag, "--set=") })
	return f.out, len(further) == 0 || onlySet && result.Begun(f.out)
}
