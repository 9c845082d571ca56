package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/workloads"
)

// scheduleFlags say how many trials run, with which seeds, and how many at a time.
type scheduleFlags struct {
	trials, parallel, maxRounds int
	maxTime                     time.Duration
	varySeed                    bool
}

func (f *scheduleFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.trials, "trials", 0, "a fixed number of trials for each side (default: until the result is known)")
	flags.IntVar(&f.parallel, "parallel", 0, "run up to `N` trials at the same time (default: what the cores and the load allow)")
	flags.BoolVar(&f.varySeed, "vary-seed", false, "give each round the next seed, so that a verdict holds for more than one plan")
}

// registerLimits makes the command add rounds until the result is known, where nothing fixes their number.
func (f *scheduleFlags) registerLimits(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.maxRounds, "max-rounds", bench.DefaultMaxRounds, "without --trials, stop after `N` rounds at most")
	flags.DurationVar(&f.maxTime, "max-time", bench.DefaultMaxTime, "without --trials, begin no round that would end after this long")
}

// schedule fills in what the flags say, as far as the command has them. The sides, Quick and Shard must be set.
func (f *scheduleFlags) schedule(cmd *cobra.Command, o *bench.Options, spec *workloads.Spec) error {
	flags := cmd.Flags()
	if flags.Changed("trials") {
		if o.Trials = f.trials; o.Trials < 1 {
			return fmt.Errorf("--trials must be at least 1, not %d", o.Trials)
		}
	}
	switch {
	case flags.Changed("parallel") && f.parallel < 1:
		return fmt.Errorf("--parallel must be at least 1, not %d", f.parallel)
	case flags.Changed("parallel"):
		o.Parallel = f.parallel
	case flags.Lookup("parallel") != nil:
		o.Parallel = bench.AutoParallel
	}
	if f.varySeed {
		o.PlanWithSeed = spec.Plan
	}
	fixed := o.Trials > 0 || o.Quick || o.Shard.Count > 0 || len(o.Sides) < 2 || flags.Lookup("max-rounds") == nil
	switch {
	case fixed && (flags.Changed("max-rounds") || flags.Changed("max-time")):
		return errors.New("--max-rounds and --max-time limit a run that adds rounds, and --trials, --quick, --shard or a single side fix their number")
	case fixed:
	case f.maxRounds <= 0 || f.maxTime <= 0:
		return errors.New("--max-rounds and --max-time must be above zero")
	default:
		o.Adaptive = &bench.Limits{Rounds: f.maxRounds, Time: f.maxTime}
	}
	return nil
}
