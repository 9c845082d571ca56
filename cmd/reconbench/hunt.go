package main

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/hunt"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

type huntFlags struct {
	runFlags
	base, part       string
	budget, patience time.Duration
	faults           []string
	noPairs          bool
}

func newHuntCommand() *cobra.Command {
	var flags huntFlags
	cmd := &cobra.Command{
		Use:   "hunt [SIDE]",
		Short: "Search for the crash, lost reply, downtime or missed event that breaks one side",
		Long: `Hunt runs a small form of the workload clean, and then with one fault at one point at a time. Where the
side does not get back to the clean state, it confirms that, shrinks it, and saves a workload on which
'reconbench run' fails. It exits 1 on a finding, and 3 if most of its plans could not run.

SIDE is a topology or a subject file, by default .reconbench/subject.yaml.`,
		Example: `  reconbench hunt
  reconbench hunt --base main --budget 5m
  reconbench hunt rfc0004,teardown=cached --faults crash,downtime
  reconbench hunt --resume results/DIR --budget 30m`,
		Args: arguments(0, 1, "at most one side"),
		RunE: flags.resumable(func(cmd *cobra.Command, args []string) error {
			options, err := flags.huntOptions(cmd, args)
			if err != nil {
				return usageError{err}
			}
			h, err := huntWithProgress(cmd, options)
			if h == nil {
				return err
			}
			if err = errors.Join(err, reportHunt(cmd, options.Run.Out, h)); err != nil {
				cmd.PrintErrf("'reconbench hunt --resume' with that folder goes on from there.\n")
				return err
			}
			return huntOutcome(h)
		}),
	}
	set := cmd.Flags()
	set.DurationVar(&flags.budget, "budget", hunt.DefaultBudget, "begin no plan after this long; what has been seen is still confirmed")
	set.DurationVar(&flags.patience, "patience", hunt.DefaultPatience, "how long the side may back off before its state counts as wrong")
	set.StringSliceVar(&flags.faults, "faults", nil, "only these `KINDS`: crash, error, timeout, refusal, downtime, relist, lag, never-ready")
	set.BoolVar(&flags.noPairs, "no-pairs", false, "end once each point has been tried alone")
	set.StringVar(&flags.base, "base", "", "report only what the side does not also have at this git `REF`")
	set.IntVar(&flags.parallel, "parallel", 0, "run up to `N` trials at the same time (default: four a core, and 16 at most)")
	set.StringVar(&flags.part, "shard", "", "try only part `I/N` of the points, for merge to join")
	set.BoolVar(&flags.resume, "resume", false, "go on with the hunt in --out")
	flags.registerTrial(cmd)
	_ = set.MarkHidden("max-lag") // No trial of a hunt is timed.
	return cmd
}

func (f *huntFlags) huntOptions(cmd *cobra.Command, args []string) (o hunt.Options, err error) {
	if f.budget <= 0 || f.patience <= 0 {
		return o, errors.New("--budget and --patience must be above zero")
	}
	o = hunt.Options{Budget: f.budget, Patience: f.patience, NoPairs: f.noPairs, Rerun: append([]string{"reconbench", "run"}, args...)}
	if f.base != "" {
		o.Run, err = f.compareOptions(cmd, args, f.base, "")
	} else {
		o.Run, err = f.runOptions(cmd, args)
	}
	if err == nil && f.part != "" {
		o.Shard, err = parseShard(f.part)
	}
	if err != nil {
		return o, err
	}
	o.Run.Gate = nil
	for _, name := range f.faults {
		o.Faults = append(o.Faults, result.FaultKind(name))
	}
	for _, name := range []string{"kubernetes-version", "controllers", "kubeconfig", "context"} {
		if flag := cmd.Flag(name); flag != nil && flag.Changed {
			o.Rerun = append(o.Rerun, "--"+name, flag.Value.String())
		}
	}
	return o, o.Validate()
}

func huntWithProgress(cmd *cobra.Command, options hunt.Options) (*result.Hunt, error) {
	progress := newProgress(os.Stderr)
	defer progress.stop()
	// With --base, a folder that git sees would be taken for an edit to the working tree.
	hide := sync.OnceFunc(func() {
		if !cmd.Flags().Changed("out") || len(options.Run.Sides) > 1 {
			_ = (&result.Folder{Dir: options.Run.Out}).WriteFile(".gitignore", []byte("*\n"))
		}
	})
	options.Run.Progress = func(p bench.Progress) {
		hide()
		progress.update(p)
	}
	return hunt.Run(cmd.Context(), options)
}

func reportHunt(cmd *cobra.Command, dir string, h *result.Hunt) error {
	// A full disk keeps the files from being written, but not the result from being shown.
	err := errors.Join(writeAll((&result.Folder{Dir: dir}).WriteFile, reports.HuntFiles(h, dir)), reports.HuntTerminal(cmd.OutOrStdout(), h, dir, terminalOptions()))
	if err == nil {
		cmd.PrintErrf("\nReport: %s\n", filepath.Join(dir, reports.PageFile))
	}
	return err
}

func mergeHunts(cmd *cobra.Command, dirs []string, out string) error {
	h, err := hunt.Merge(dirs, out)
	if err != nil {
		return err
	}
	if err := reportHunt(cmd, out, h); err != nil {
		return err
	}
	return huntOutcome(h)
}
