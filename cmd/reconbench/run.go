package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/envtest"
)

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run SIDE...",
		Short: "Run sides against each other under one workload",
		Long: `Run gives every side the same plan in interleaved trials, and compares each with the first.

A SIDE is a topology with optional knobs, as 'reconbench list' shows them. Giving the same side
twice is the A/A control.`,
		Example: `  reconbench run baseline rfc0004
  reconbench run rfc0004,workers=1 rfc0004 --workload slow-create --quick
  reconbench run baseline rfc0004 --set functions=90 --trials 10 --out results/large`,
		Args: arguments(1, math.MaxInt, "one or more sides, such as 'baseline rfc0004'"),
		RunE: func(cmd *cobra.Command, args []string) error {
			sides, err := parseSides(args)
			if err != nil {
				return err
			}
			options, err := flags.options(cmd, sides)
			if err != nil {
				return usageError{err}
			}
			return runAndReport(cmd, options)
		},
	}
	flags.register(cmd)
	return cmd
}

// runFlags are the flags of a command that runs trials.
type runFlags struct {
	planFlags
	workload, out                   string
	trials                          int
	quick                           bool
	profiles                        []string
	maxLag                          time.Duration
	kubernetes, source, controllers string
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.workload, "workload", "mixed", "a built-in workload's `NAME`, or a file")
	f.planFlags.register(cmd)
	flags.IntVar(&f.trials, "trials", bench.DefaultTrials, "trials for each side")
	flags.BoolVar(&f.quick, "quick", false, "one trial a side: values, but no verdicts")
	flags.StringVar(&f.out, "out", "", "the result folder, a new or empty `DIR` (default: a new one under results/)")
	flags.StringSliceVar(&f.profiles, "profile", nil, "optional `PROFILES` to take as well: cpu, block, mutex")
	flags.DurationVar(&f.maxLag, "max-lag", bench.DefaultMaxLag, "the harness's own delay above which a trial is invalid")
	flags.StringVar(&f.kubernetes, "kubernetes-version", "", "the apiserver's `VERSION` (default 1.34)")
	flags.StringVar(&f.source, "binary-source", "", "the `SOURCE` of missing cluster binaries: auto, download or conda")
	flags.StringVar(&f.controllers, "controllers", string(envtest.Simulated),
		"what rolls out Deployments and collects garbage: simulated, real or none")
}

func (f *runFlags) options(cmd *cobra.Command, sides []bench.Subject) (bench.Options, error) {
	plan, err := f.plan(f.workload, sides...)
	if err != nil {
		return bench.Options{}, err
	}
	o := bench.Options{
		Sides: sides, Plan: plan, Out: f.out, Quick: f.quick, MaxLag: f.maxLag,
		Binaries:    envtest.BinaryOptions{Version: f.kubernetes, Source: envtest.Source(f.source), Log: cmd.ErrOrStderr()},
		Controllers: envtest.Controllers(f.controllers),
		Command:     append([]string{"reconbench"}, os.Args[1:]...),
	}
	if cmd.Flags().Changed("trials") {
		if o.Trials = f.trials; o.Trials < 1 {
			return o, fmt.Errorf("--trials must be at least 1, not %d", o.Trials)
		}
	}
	if f.maxLag == 0 {
		return o, errors.New("--max-lag must be above zero")
	}
	for _, name := range f.profiles {
		o.Profiles = append(o.Profiles, bench.Profile(name))
	}
	if o.Out == "" {
		o.Out = defaultOut()
	}
	return o, o.Validate()
}

// runAndReport reports on the trials that finished, also when the run did not.
func runAndReport(cmd *cobra.Command, options bench.Options) error {
	progress := newProgress(os.Stderr)
	options.Progress = progress.update
	folder, err := bench.Run(cmd.Context(), options)
	progress.stop()
	if folder == nil {
		return err
	}
	if err == nil {
		return report(cmd, folder)
	}
	finished := 0
	for _, side := range folder.Run.Sides {
		finished += len(folder.Valid(side.Name))
	}
	_, reportErr := writeReports(folder)
	cmd.PrintErrf("Finished trials: %d. They are kept, with the logs, in %s\n", finished, folder.Dir)
	return errors.Join(err, reportErr)
}
