package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench/result"
)

// runE returns the RunE of a command that runs trials, and handles its form `--resume DIR`. describe makes the options for
// run of the sides that were typed, or else the project's. required names the git refs that any other form needs.
func runE[O any](f *runFlags, describe func(sides []string) (O, error), run func(*cobra.Command, O) error, required ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if dir, ok := f.folderToResume(args); ok {
			return resumeRecorded(cmd, dir)
		}
		for _, name := range required {
			if !cmd.Flags().Changed(name) {
				return usageError{fmt.Errorf("%s needs --%s with a git ref, such as main", cmd.Name(), name)}
			}
		}
		if f.run.Resume && f.run.Out == "" {
			return usageError{fmt.Errorf("--resume needs the folder to complete: '%s --resume DIR', or the first command again with --out DIR", cmd.CommandPath())}
		}
		f.run.Out = cmp.Or(f.run.Out, defaultOut())
		sides, err := withProjectSubject(args)
		if err != nil {
			return usageError{err}
		}
		options, err := describe(sides)
		if err != nil {
			return usageError{err}
		}
		return run(cmd, options)
	}
}

// folderToResume returns the result folder if the user gave that in place of a side, or described no run besides it.
func (f *runFlags) folderToResume(args []string) (string, bool) {
	out, bare := f.run.Out, len(typedFlags(f.cmd, "resume", "out")) == 0
	switch {
	case !f.run.Resume || f.cmd.Context().Value(recordedKey{}) != nil:
		return "", false
	case len(args) == 1 && out == "":
		info, err := os.Stat(args[0])
		return args[0], bare || err == nil && info.IsDir()
	case len(args) > 0 || out == "":
		return "", false
	}
	// A secret parameter is not recorded, so --set comes again.
	return out, bare || len(typedFlags(f.cmd, "resume", "out", "set")) == 0 && result.RunManifest.In(out)
}

// resumeRecorded completes the run, sweep, bisection or hunt in dir by repeating the command that the folder records,
// with the flags that were typed now. One that would change what is measured is then refused like any other mismatch.
func resumeRecorded(cmd *cobra.Command, dir string) error {
	recorded, err := result.RecordedCommand(dir)
	if err != nil {
		return usageError{err}
	}
	repeat, _, err := newRootCommand().Find(recorded[min(1, len(recorded)):min(2, len(recorded))])
	if err != nil || repeat.Flag("resume") == nil {
		return usageError{fmt.Errorf("%s was not written by run, compare, sweep, bisect or hunt, so repeat the command that wrote it", dir)}
	}
	if err := parseRecorded(cmd.Context(), repeat, slices.Concat(recorded, typedFlags(cmd, "resume", "out")), dir); err != nil {
		return usageError{fmt.Errorf("the command recorded in %s: %w", dir, err)}
	}
	return repeat.RunE(repeat, repeat.Flags().Args())
}

type recordedKey struct{}

// parseRecorded sets up a new command as if a command line had been typed, to start or complete the folder dir.
func parseRecorded(ctx context.Context, cmd *cobra.Command, line []string, dir string) error {
	cmd.SetContext(context.WithValue(ctx, recordedKey{}, line))
	// The folder may have moved, so its present name wins over a recorded one.
	return errors.Join(cmd.ParseFlags(line[2:]), cmd.Flags().Set("out", dir), cmd.Flags().Set("resume", "true"))
}

// commandLine is what a result records as the way to reproduce it. A resumed one keeps its first command.
func commandLine(ctx context.Context) []string {
	if recorded, ok := ctx.Value(recordedKey{}).([]string); ok {
		return recorded
	}
	return append([]string{"reconbench"}, os.Args[1:]...)
}

func offerResume(cmd *cobra.Command, dir string) {
	cmd.PrintErrf("The finished trials are kept, with the logs, in %s. '%s --resume' with that folder goes on from there.\n", dir, cmd.CommandPath())
}
