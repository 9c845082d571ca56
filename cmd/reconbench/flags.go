package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/explore"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/lists"
)

// runFlags are the flags of a command that runs trials.
type runFlags struct {
	planFlags
	// run and limits have the flags that are options as they stand.
	run                 bench.Options
	limits              bench.Limits
	workload, gate      string
	kubeconfig, context string
	profiles            []string
	varySeed            bool
	explore             time.Duration
	// baseWorkload, if set, is the run that follows the one of the flags.
	baseWorkload *bench.Options
}

// registerTrial adds the flags that a single trial needs.
func (f *runFlags) registerTrial(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.workload, "workload", "", "a built-in workload's `NAME`, or a file (default: the project's, or mixed)")
	f.planFlags.register(cmd)
	flags.StringVar(&f.run.Out, "out", "", outUsage)
	flags.DurationVar(&f.run.MaxLag, "max-lag", bench.DefaultMaxLag, "the harness's own delay above which a trial is invalid")
	flags.StringVar(&f.run.Binaries.Version, "kubernetes-version", "", "the apiserver's `VERSION` (default 1.34)")
	flags.StringVar((*string)(&f.run.Binaries.Source), "binary-source", "", "the `SOURCE` of missing cluster binaries: auto, download or conda")
	flags.StringVar((*string)(&f.run.Controllers), "controllers", "",
		"what runs Deployments, StatefulSets and Jobs, and collects garbage: simulated, real or none (default: simulated; none with --kubeconfig)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "run on an existing cluster, which this `FILE` describes; needs --context")
	flags.StringVar(&f.context, "context", "", "the `NAME` of the context in --kubeconfig")
}

// registerExplore has the command measure reach, and search for cases.
func (f *runFlags) registerExplore(cmd *cobra.Command) {
	f.run.Explores = true
	cmd.Flags().DurationVar(&f.explore, "explore", explore.DefaultBudget, "how long to search for inputs that reach more code; 0 turns the search off")
}

// registerRounds also adds the flags for a fixed number of rounds.
func (f *runFlags) registerRounds(cmd *cobra.Command) {
	f.registerTrial(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.run.Trials, "trials", 0, "a fixed number of trials for each side (default: until the result is known)")
	flags.IntVar(&f.run.Timed, "timed", 0, "take timings from only the first `N` of a fixed number of trials, and let the rest fill the machine")
	flags.IntVar(&f.run.Parallel, "parallel", 0, "run up to `N` trials at the same time (default: what the cores and the load allow)")
	flags.BoolVar(&f.varySeed, "vary-seed", false, "give each round the next seed, so that a verdict holds for more than one plan")
	flags.BoolVar(&f.run.Quick, "quick", false, "one trial a side: values, but no verdicts")
	flags.BoolVar(&f.run.Resume, "resume", false, "complete the run in --out, or in a folder that is given in place of the sides")
	flags.StringSliceVar(&f.profiles, "profile", nil, "optional `PROFILES` to take as well: cpu, block, mutex")
	flags.BoolVar(&f.run.FreshPlanes, "fresh-planes", false, "start a control plane for every trial, in place of restoring the last one")
}

// register adds every flag of a comparison, which adds rounds until its result is known where nothing fixes their number.
func (f *runFlags) register(cmd *cobra.Command) {
	f.registerRounds(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.gate, "gate", "", "a `FILE` of budgets; a regression over one exits 1")
	flags.Var((*shardFlag)(&f.run.Shard), "shard", "run only part `I/N` of the rounds, for merge to join")
	flags.IntVar(&f.limits.Rounds, "max-rounds", bench.DefaultMaxRounds, "without --trials, stop after `N` rounds at most")
	flags.DurationVar(&f.limits.Time, "max-time", bench.DefaultMaxTime, "without --trials, begin no round that would end after this long")
}

func (f *runFlags) workloadFor(reference string) string {
	return cmp.Or(f.workload, companion(reference, scaffold.WorkloadName), "mixed")
}

// options describes a run of sides, of which the first was typed as reference.
func (f *runFlags) options(reference string, sides []bench.Subject) (bench.Options, error) {
	o, changed := f.run, f.cmd.Flags().Changed
	spec, plan, err := f.plan(f.workloadFor(reference), sides...)
	if err != nil {
		return o, err
	}
	o.Sides, o.Plan, o.Log, o.Command = sides, plan, f.cmd.ErrOrStderr(), commandLine(f.cmd.Context())
	if f.varySeed {
		o.PlanWithSeed = spec.Plan
	}
	o.Profiles = lists.Map(f.profiles, func(name string) bench.Profile { return bench.Profile(name) })
	if f.gate != "" {
		if o.Gate, err = bench.LoadGate(f.gate, plan); err != nil {
			return o, err
		}
	}
	if err := f.schedule(&o); err != nil {
		return o, err
	}
	// A folder that git sees would be taken for an edit to the working tree, also after a kill.
	if !changed("out") || sides[0].Revision != nil {
		hide := sync.OnceFunc(func() { hideFromGit(f.run.Out) })
		o.Progress = func(bench.Progress) { hide() }
	}
	// An empty value, as from a variable that is not set, must not pass for no flag.
	if changed("kubeconfig") || changed("context") {
		if o.Existing, err = envtest.LoadExisting(f.kubeconfig, f.context); err != nil {
			return o, fmt.Errorf("--kubeconfig FILE --context NAME: %w", err)
		}
	}
	if err := o.Validate(); err != nil {
		return o, err
	}
	// Any other failure is the cluster's and not the user's, and the run meets it again.
	if err := o.CheckScope(f.cmd.Context()); errors.Is(err, bench.ErrUnconfined) {
		return o, err
	}
	return o, nil
}

// schedule decides how many trials run, and how many at a time, as far as the command has the flags.
func (f *runFlags) schedule(o *bench.Options) error {
	changed := f.cmd.Flags().Changed
	if f.cmd.Flag("parallel") != nil && !changed("parallel") {
		o.Parallel = bench.AutoParallel
	}
	fixed := o.Trials > 0 || o.Quick || o.Shard.Count > 0 || len(o.Sides) < 2 || f.cmd.Flag("max-rounds") == nil
	if !fixed {
		o.Adaptive = &f.limits
	} else if changed("max-rounds") || changed("max-time") {
		return errors.New("--max-rounds and --max-time limit a run that adds rounds, and --trials, --quick, --shard or a single side fix their number")
	}
	return nil
}

// checkValues refuses a flag that is given as its type's zero, which would pass for no flag. An empty one, as in
// --gate "$GATE", often comes from a variable that is not set.
func checkValues(cmd *cobra.Command) error {
	for _, flag := range typedFlags(cmd) {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "--bad", "--base", "--gate", "--good", "--head", "--out", "--workload":
			if value == "" {
				return fmt.Errorf("%s is empty: give it a value", name)
			}
		case "--trials", "--timed", "--parallel", "--max-rounds":
			if n, _ := strconv.Atoi(value); n < 1 {
				return fmt.Errorf("%s must be at least 1, not %d", name, n)
			}
		case "--explore":
			if strings.HasPrefix(value, "-") {
				return errors.New("--explore must be zero or more")
			}
		case "--max-lag", "--max-time", "--max-p99", "--budget", "--patience":
			if d, _ := time.ParseDuration(value); d <= 0 {
				return fmt.Errorf("%s must be above zero", name)
			}
		}
	}
	return nil
}

// typedFlags returns the flags that were given, as --NAME=VALUE.
func typedFlags(cmd *cobra.Command, except ...string) (words []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if !slices.Contains(except, flag.Name) {
				words = append(words, "--"+flag.Name+"="+value)
			}
		}
	})
	return words
}

// shardFlag is a shard, typed as I/N.
type shardFlag result.Shard

func (s *shardFlag) Set(text string) error {
	if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Count < 1 {
		return errors.New("it takes I/N, such as 1/3")
	}
	return nil
}

func (s *shardFlag) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

func (*shardFlag) Type() string { return "shard" }
