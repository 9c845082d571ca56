package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/explore"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports"
)

func newRunCommand(flags *runFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SIDE...",
		Short: "Run sides against each other under one workload",
		Long: `Run gives every side the same plan in interleaved trials, and compares each with the first.
It adds rounds until the result is known, unless --trials fixes their number.

A SIDE is a topology's name or file, with optional knobs as 'reconbench list' shows them, or a subject
file. With none, it is the project's .reconbench/subject.yaml. Giving the same side twice is the A/A control.`,
		Example: `  reconbench run baseline rfc0004
  reconbench run rfc0004,workers=1 rfc0004 --workload slow-create --quick
  reconbench run baseline rfc0004 --set functions=90 --trials 10 --out results/large
  reconbench run --resume results/large`,
		RunE: runE(flags, flags.runOptions, flags.runAndReport),
	}
	flags.register(cmd)
	return cmd
}

func (f *runFlags) runOptions(typed []string) (bench.Options, error) {
	sides, err := lists.TryMap(typed, parseSide)
	if err != nil {
		return bench.Options{}, err
	}
	return f.options(typed[0], sides)
}

func runWithProgress(cmd *cobra.Command, options bench.Options) (*result.Folder, error) {
	defer watch(&options)()
	return bench.Run(cmd.Context(), options)
}

// runAndExplore explores the sides after the run, if the command does that.
func (f *runFlags) runAndExplore(cmd *cobra.Command, options bench.Options) (*result.Folder, error) {
	folder, err := runWithProgress(cmd, options)
	if folder == nil || !options.Explores || cmd.Context().Err() != nil || errors.Is(err, result.ErrNotResumable) {
		return folder, err
	}
	defer watch(&options)()
	return folder, errors.Join(err, explore.Run(cmd.Context(), options, folder, err, f.explore))
}

// runAndReport reports on the trials that finished, also when the run did not.
func (f *runFlags) runAndReport(cmd *cobra.Command, options bench.Options) error {
	folder, err := f.runAndExplore(cmd, options)
	if folder == nil || errors.Is(err, result.ErrNotResumable) {
		return err
	}
	if err == nil && f.baseWorkload != nil {
		cmd.PrintErrln("The workload was edited, so the base's runs as well.")
		_, err = runWithProgress(cmd, *f.baseWorkload)
	}
	if err == nil {
		return conclude(cmd, folder)
	}
	summary, reportErr := writeReports(folder)
	judged := summary != nil && cmd.Context().Err() == nil
	// A side that cannot even start for want of a permission has been judged, as has one whose CRD refuses the objects.
	if judged && summary.Gate != nil && (slices.ContainsFunc(summary.Findings, func(f result.SideFinding) bool { return f.New && f.Kind == result.FindingRBAC }) ||
		slices.ContainsFunc(summary.CaseFindings(), func(f result.CaseFinding) bool { return f.Stage == result.StageCRD && f.Kind != "" && !f.Accepted })) {
		return errors.Join(err, conclude(cmd, folder))
	}
	if summary != nil && slices.Max(summary.Trials) > 0 {
		reportErr = errors.Join(reportErr, reports.Terminal(cmd.OutOrStdout(), folder, summary, terminalOptions()))
	}
	// So has one that dies, if that is what the workload is about.
	if judged && len(summary.Failures) > 0 {
		cmd.PrintErrf("The logs are in %s\n", folder.Dir)
		return errors.Join(err, reportErr, workloadFailed(summary))
	}
	offerResume(cmd, folder.Dir)
	return errors.Join(err, reportErr)
}
