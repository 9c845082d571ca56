package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/bisect"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

type bisectFlags struct {
	runFlags
	good, bad, metric string
}

func newBisectCommand() *cobra.Command {
	var flags bisectFlags
	cmd := &cobra.Command{
		Use:   "bisect --good REF --bad REF [--metric M] [SIDE]",
		Short: "Find the commit at which a metric, a violation or a behaviour changed",
		Long: `Bisect compares two revisions, and then halves the commits between them, by first parents and away
from your checkout. It steps over commits that do not build or start. It names each culprit, with how
it compares with its parent, or gives a range where it cannot tell.

SIDE is a subject file, by default .reconbench/subject.yaml.`,
		Example: `  reconbench bisect --good v1.2.0 --bad main
  reconbench bisect --good v1.2.0 --bad main --metric heap/live@rest
  reconbench bisect --resume results/DIR`,
		Args: arguments(0, 1, "at most one side"),
		RunE: flags.resumable(func(cmd *cobra.Command, args []string) error {
			options, err := flags.bisectOptions(cmd, args)
			if err != nil {
				return usageError{err}
			}
			return bisectAndReport(cmd, options)
		}),
	}
	cmd.Flags().StringVar(&flags.good, "good", "", "the older git `REF`, before the change (required)")
	cmd.Flags().StringVar(&flags.bad, "bad", "", "the newer git `REF`, after the change (required)")
	cmd.Flags().StringVar(&flags.metric, "metric", "",
		"what to follow: a metric's `NAME`, NAME@PHASE, or the name of a fault or behaviour change (default: the worst that the ends show)")
	flags.registerTrial(cmd)
	cmd.Flags().IntVar(&flags.trials, "trials", bench.DefaultTrials, "trials a side in the comparisons of the ends and of each culprit")
	cmd.Flags().BoolVar(&flags.resume, "resume", false, "go on with the interrupted bisection in --out")
	return cmd
}

func (f *bisectFlags) bisectOptions(cmd *cobra.Command, args []string) (bisect.Options, error) {
	if f.good == "" || f.bad == "" {
		return bisect.Options{}, errors.New("bisect needs the git refs --good, from before the change, and --bad, from after it")
	}
	args, err := withProjectSubject(args)
	if err != nil {
		return bisect.Options{}, err
	}
	side, dir := args[0], "."
	if isSubjectFile(side) {
		dir = filepath.Dir(side)
	}
	o := bisect.Options{
		Target:  f.metric,
		Subject: func(ctx context.Context, commit string) (bench.Subject, error) { return subjectAt(ctx, side, commit) },
	}
	if o.Run, err = f.compareOptions(cmd, args, f.good, f.bad); err != nil {
		return o, err
	}
	if o.Run.Trials == 1 {
		return o, errors.New("--trials must be at least 2, since one trial cannot tell a change from noise")
	}
	if o.Commits, err = bisect.Commits(cmd.Context(), dir, f.good, f.bad); err != nil {
		return o, err
	}
	// A branch may move before the command is repeated. Of a flag that is given twice, the last counts.
	o.Run.Command = slices.Concat(o.Run.Command, []string{"--good=" + o.Commits[0].ID, "--bad=" + o.Commits[len(o.Commits)-1].ID})
	return o, nil
}

func bisectAndReport(cmd *cobra.Command, options bisect.Options) error {
	dir := options.Run.Out
	var shown progress = progressLines{}
	current := ""
	options.Progress = func(run string, p bench.Progress) {
		if run != current {
			shown.stop()
			cmd.PrintErrln(run)
			shown, current = newProgress(os.Stderr), run
			_ = (&result.Folder{Dir: dir}).WriteFile(".gitignore", []byte("*\n"))
		}
		shown.update(p)
	}
	options.Run.Log = beforeWrite{options.Run.Log, func() {
		shown.stop()
		shown, current = progressLines{}, ""
	}}
	b, err := bisect.Run(cmd.Context(), options)
	shown.stop()
	if err != nil {
		if result.IsBisection(dir) && !errors.Is(err, result.ErrOccupied) && !errors.Is(err, bench.ErrNotResumable) {
			if ends, openErr := result.Open(filepath.Join(dir, result.BisectEnds)); openErr == nil && len(ends.Trials) > 0 {
				_, _ = report(cmd, ends) // The error that ended the search matters more.
			}
			cmd.PrintErrf("The finished trials are kept in %s. 'reconbench bisect --resume' with that folder goes on from there.\n", dir)
		}
		return err
	}
	return reportBisection(cmd, dir, b)
}

// beforeWrite lets a progress bar make way for a line of the log.
type beforeWrite struct {
	io.Writer
	do func()
}

func (w beforeWrite) Write(p []byte) (int, error) {
	w.do()
	return w.Writer.Write(p)
}

// reportBisection also writes the reports of the ends, and of the comparison behind each step.
func reportBisection(cmd *cobra.Command, dir string, b *result.Bisection) error {
	names := []string{result.BisectEnds}
	for _, step := range b.Steps {
		if filepath.IsLocal(step.Comparison) && step.Comparison != result.BisectEnds {
			names = append(names, step.Comparison)
		}
	}
	comparisons := map[string]reports.Comparison{}
	for _, name := range names {
		folder, err := result.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		summary, err := writeReports(folder)
		if err != nil {
			return err
		}
		comparisons[name] = reports.Comparison{Folder: folder, Summary: summary}
	}
	files, err := reports.BisectFiles(b, comparisons)
	if err != nil {
		return err
	}
	if err := writeAll((&result.Folder{Dir: dir}).WriteFile, files); err != nil {
		return err
	}
	if err := reports.BisectTerminal(cmd.OutOrStdout(), b, comparisons, terminalOptions()); err != nil {
		return err
	}
	cmd.PrintErrf("\nReport and chart: %s\n", filepath.Join(dir, "report.md"))
	return nil
}
