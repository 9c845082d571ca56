package main

import (
	"context"
	"errors"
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
		RunE: runE(&flags.runFlags, flags.bisectOptions, bisectAndReport, "good", "bad"),
	}
	cmd.Flags().StringVar(&flags.good, "good", "", "the older git `REF`, before the change (required)")
	cmd.Flags().StringVar(&flags.bad, "bad", "", "the newer git `REF`, after the change (required)")
	cmd.Flags().StringVar(&flags.metric, "metric", "",
		"what to follow: a metric's `NAME`, NAME@PHASE, or the name of a fault or behaviour change (default: the worst that the ends show)")
	flags.registerTrial(cmd)
	cmd.Flags().IntVar(&flags.run.Trials, "trials", bench.DefaultTrials, "trials a side in the comparisons of the ends and of each culprit")
	cmd.Flags().BoolVar(&flags.run.Resume, "resume", false, "go on with the interrupted bisection in --out")
	return cmd
}

func (f *bisectFlags) bisectOptions(sides []string) (o bisect.Options, err error) {
	side, dir := sides[0], "."
	if isSubjectFile(side) {
		dir = filepath.Dir(side)
	}
	o = bisect.Options{
		Target:  f.metric,
		Subject: func(ctx context.Context, commit string) (bench.Subject, error) { return subjectAt(ctx, side, commit) },
	}
	if o.Run, err = f.compareOptions(side, f.good, f.bad); err != nil {
		return o, err
	}
	if o.Run.Trials == 1 {
		return o, errors.New("--trials must be at least 2, since one trial cannot tell a change from noise")
	}
	if o.Commits, err = bisect.Commits(f.cmd.Context(), dir, f.good, f.bad); err != nil {
		return o, err
	}
	// A branch may move before the command is repeated. Of a flag that is given twice, the last counts.
	o.Run.Command = slices.Concat(o.Run.Command, []string{"--good=" + o.Commits[0].ID, "--bad=" + o.Commits[len(o.Commits)-1].ID})
	return o, nil
}

func bisectAndReport(cmd *cobra.Command, options bisect.Options) error {
	dir := options.Run.Out
	stop := watch(&options.Run)
	b, err := bisect.Run(cmd.Context(), options)
	stop()
	if err == nil {
		return reportBisection(cmd, dir, b)
	}
	if result.BisectionManifest.In(dir) && !errors.Is(err, result.ErrOccupied) && !errors.Is(err, result.ErrNotResumable) {
		if ends, openErr := result.Open(filepath.Join(dir, result.BisectEnds)); openErr == nil && len(ends.Trials) > 0 {
			_, _ = report(cmd, ends, reports.Terminal) // The error that ended the search matters more.
		}
		offerResume(cmd, dir)
	}
	return err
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
	r, err := reports.Bisect(b, comparisons)
	if err != nil {
		return err
	}
	return publish(cmd, dir, r)
}
