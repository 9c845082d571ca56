package main

import (
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run SIDE...",
		Short: "Run sides against each other under one workload",
		Long: `Run gives every side the same plan in interleaved trials, and compares each with the first.
It adds rounds until the result is known, unless --trials fixes their number.

A SIDE is a topology with optional knobs, as 'reconbench list' shows them, or a subject file. With
none, it is the project's .reconbench/subject.yaml. Giving the same side twice is the A/A control.`,
		Example: `  reconbench run baseline rfc0004
  reconbench run rfc0004,workers=1 rfc0004 --workload slow-create --quick
  reconbench run baseline rfc0004 --set functions=90 --trials 10 --out results/large
  reconbench run --resume results/large`,
		RunE: flags.resumable(func(cmd *cobra.Command, args []string) error {
			options, err := flags.runOptions(cmd, args)
			if err != nil {
				return usageError{err}
			}
			return runAndReport(cmd, options, nil)
		}),
	}
	flags.register(cmd)
	flags.registerLimits(cmd)
	return cmd
}

func (f *runFlags) runOptions(cmd *cobra.Command, args []string) (bench.Options, error) {
	args, err := withProjectSubject(args)
	if err != nil {
		return bench.Options{}, err
	}
	sides, err := parseSides(args)
	if err != nil {
		return bench.Options{}, err
	}
	return f.options(cmd, args[0], sides)
}

func runWithProgress(cmd *cobra.Command, options bench.Options) (*result.Folder, error) {
	progress := newProgress(os.Stderr)
	defer progress.stop()
	also := options.Progress
	options.Progress = func(p bench.Progress) {
		if also != nil {
			also(p)
		}
		progress.update(p)
	}
	return bench.Run(cmd.Context(), options)
}

// runAndReport reports on the trials that finished, also when the run did not. baseWorkload, if not nil, is
// run next.
func runAndReport(cmd *cobra.Command, options bench.Options, baseWorkload *bench.Options) error {
	// Hidden from the first trial on: after a kill, a resumed compare would take the folder for an edit.
	hide := sync.OnceValue(func() error { return hideFromGit(cmd, &result.Folder{Dir: options.Out}) })
	options.Progress = func(bench.Progress) { _ = hide() }
	folder, err := runWithProgress(cmd, options)
	if folder == nil || errors.Is(err, bench.ErrNotResumable) {
		return err
	}
	if err == nil && baseWorkload != nil {
		cmd.PrintErrln("The workload was edited, so the base's runs as well.")
		_, err = runWithProgress(cmd, *baseWorkload)
	}
	if err = errors.Join(err, hide()); err == nil {
		return conclude(cmd, folder)
	}
	finished := 0
	for _, side := range folder.Run.Sides {
		finished += len(folder.Valid(side.Name))
	}
	summary, reportErr := writeReports(folder)
	// A side that cannot even start for want of a permission has been judged.
	if reportErr == nil && cmd.Context().Err() == nil && summary.Gate != nil && slices.ContainsFunc(summary.Findings, func(f result.SideFinding) bool {
		return f.New && f.Kind == result.FindingRBAC
	}) {
		return errors.Join(err, conclude(cmd, folder))
	}
	if finished > 0 && summary != nil {
		reportErr = errors.Join(reportErr, reports.Terminal(cmd.OutOrStdout(), folder, summary, terminalOptions()))
	}
	// So has one that dies, if that is what the workload is about.
	if summary != nil && len(summary.Failures) > 0 && cmd.Context().Err() == nil {
		cmd.PrintErrf("The logs are in %s\n", folder.Dir)
		return errors.Join(err, reportErr, workloadFailed(summary))
	}
	cmd.PrintErrf("Finished trials: %d. They are kept, with the logs, in %s\n", finished, folder.Dir)
	cmd.PrintErrf("'reconbench run --resume' with that folder completes the run.\n")
	return errors.Join(err, reportErr)
}
