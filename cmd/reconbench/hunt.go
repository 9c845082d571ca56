package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench/hunt"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports"
)

type huntFlags struct {
	runFlags
	// hunt has the flags that are options as they stand.
	hunt   hunt.Options
	base   string
	faults []string
}

func newHuntCommand(flags *huntFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hunt [SIDE]",
		Short: "Search for the crash, lost reply, downtime or missed event that breaks one side",
		Long: `Hunt runs a small form of the workload clean, and then many copies of it, each with a fault at another point.
Where the side does not get back to the clean state, it confirms that alone, shrinks it, and saves a workload on which
'reconbench run' fails. It exits 1 on a finding, and 3 if most of its plans could not run.

SIDE is a topology or a subject file, by default .reconbench/subject.yaml.`,
		Example: `  reconbench hunt
  reconbench hunt --base main --budget 5m
  reconbench hunt rfc0004,teardown=cached --faults crash,downtime
  reconbench hunt --resume results/DIR --budget 30m`,
		Args: arguments(0, 1, "at most one side"),
		RunE: runE(&flags.runFlags, flags.huntOptions, func(cmd *cobra.Command, options hunt.Options) error {
			h, err := huntWithProgress(cmd, options)
			if h == nil {
				return err
			}
			if err = errors.Join(err, reportHunt(cmd, options.Run.Out, h)); err != nil {
				offerResume(cmd, options.Run.Out)
				return err
			}
			return huntOutcome(h)
		}),
	}
	set := cmd.Flags()
	set.DurationVar(&flags.hunt.Budget, "budget", hunt.DefaultBudget, "begin no plan after this long; what has been seen is still confirmed")
	set.DurationVar(&flags.hunt.Patience, "patience", hunt.DefaultPatience, "how long the side may back off before its state counts as wrong")
	set.StringSliceVar(&flags.faults, "faults", nil, "only these `KINDS`: crash, error, timeout, refusal, downtime, relist, lag, never-ready, failover")
	set.BoolVar(&flags.hunt.NoPairs, "no-pairs", false, "end once each point has been tried alone")
	set.StringVar(&flags.base, "base", "", "report only what the side does not also have at this git `REF`")
	set.IntVar(&flags.run.Parallel, "parallel", 0, "run up to `N` trials at the same time (default: four a core, and 16 at most)")
	set.Var((*shardFlag)(&flags.hunt.Shard), "shard", "try only part `I/N` of the points, for merge to join")
	set.BoolVar(&flags.run.Resume, "resume", false, "go on with the hunt in --out")
	flags.registerTrial(cmd)
	_ = set.MarkHidden("max-lag") // No trial of a hunt is timed.
	return cmd
}

func (f *huntFlags) huntOptions(sides []string) (o hunt.Options, err error) {
	o = f.hunt
	if f.base != "" {
		o.Run, err = f.compareOptions(sides[0], f.base, "")
	} else {
		o.Run, err = f.runOptions(sides)
	}
	if err != nil {
		return o, err
	}
	o.Run.Gate = nil
	o.Faults = lists.Map(f.faults, func(name string) result.FaultKind { return result.FaultKind(name) })
	o.Rerun = append([]string{"reconbench", "run"}, f.cmd.Flags().Args()...)
	for _, name := range []string{"kubernetes-version", "controllers", "kubeconfig", "context"} {
		if flag := f.cmd.Flag(name); flag.Changed {
			o.Rerun = append(o.Rerun, "--"+name, flag.Value.String())
		}
	}
	return o, o.Validate()
}

func huntWithProgress(cmd *cobra.Command, options hunt.Options) (*result.Hunt, error) {
	defer watch(&options.Run)()
	return hunt.Run(cmd.Context(), options)
}

func reportHunt(cmd *cobra.Command, dir string, h *result.Hunt) error {
	return pointTo(cmd, dir, reports.PageFile, writeAll(dir, reports.HuntFiles(h, dir)), reports.HuntTerminal(cmd.OutOrStdout(), h, dir, terminalOptions()))
}

func mergeHunts(cmd *cobra.Command, dirs []string, out string) error {
	h, err := hunt.Merge(dirs, out)
	if err != nil {
		return err
	}
	return cmp.Or(reportHunt(cmd, out, h), huntOutcome(h))
}
