package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
)

// runFlags are the flags of a command that runs trials.
type runFlags struct {
	planFlags
	scheduleFlags
	workload, out, gate, shard      string
	quick, resume, freshPlanes      bool
	profiles                        []string
	maxLag                          time.Duration
	kubernetes, source, controllers string
	kubeconfig, context             string
}

func (f *runFlags) register(cmd *cobra.Command) {
	f.registerTrial(cmd)
	flags := cmd.Flags()
	f.scheduleFlags.register(cmd)
	flags.BoolVar(&f.quick, "quick", false, "one trial a side: values, but no verdicts")
	flags.BoolVar(&f.resume, "resume", false, "complete the run in --out, or in a folder that is given in place of the sides")
	flags.StringVar(&f.gate, "gate", "", "a `FILE` of budgets; a regression over one exits 1")
	flags.StringVar(&f.shard, "shard", "", "run only part `I/N` of the rounds, for merge to join")
	flags.StringSliceVar(&f.profiles, "profile", nil, "optional `PROFILES` to take as well: cpu, block, mutex")
	flags.BoolVar(&f.freshPlanes, "fresh-planes", false, "start a control plane for every trial, in place of restoring the last one")
}

// registerTrial adds the flags that a single trial needs.
func (f *runFlags) registerTrial(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.workload, "workload", "", "a built-in workload's `NAME`, or a file (default: the project's, or mixed)")
	f.planFlags.register(cmd)
	flags.StringVar(&f.out, "out", "", "the result folder, a new or empty `DIR` (default: a new one under results/)")
	flags.DurationVar(&f.maxLag, "max-lag", bench.DefaultMaxLag, "the harness's own delay above which a trial is invalid")
	flags.StringVar(&f.kubernetes, "kubernetes-version", "", "the apiserver's `VERSION` (default 1.34)")
	flags.StringVar(&f.source, "binary-source", "", "the `SOURCE` of missing cluster binaries: auto, download or conda")
	flags.StringVar(&f.controllers, "controllers", "",
		"what runs Deployments, StatefulSets and Jobs, and collects garbage: simulated, real or none (default: simulated; none with --kubeconfig)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "run on an existing cluster, which this `FILE` describes; needs --context")
	flags.StringVar(&f.context, "context", "", "the `NAME` of the context in --kubeconfig")
}

func (f *runFlags) workloadFor(reference string) string {
	return cmp.Or(f.workload, companion(reference, workloadName), "mixed")
}

// options describes a run of sides, of which the first was typed as reference.
func (f *runFlags) options(cmd *cobra.Command, reference string, sides []bench.Subject) (bench.Options, error) {
	spec, plan, err := f.plan(f.workloadFor(reference), sides...)
	if err != nil {
		return bench.Options{}, err
	}
	o := bench.Options{
		Sides: sides, Plan: plan, Out: f.out, Resume: f.resume, Quick: f.quick, MaxLag: f.maxLag, FreshPlanes: f.freshPlanes,
		Binaries:    envtest.BinaryOptions{Version: f.kubernetes, Source: envtest.Source(f.source)},
		Log:         cmd.ErrOrStderr(),
		Controllers: envtest.Controllers(f.controllers),
		Command:     commandLine(cmd.Context()),
	}
	if f.maxLag == 0 {
		return o, errors.New("--max-lag must be above zero")
	}
	for _, name := range f.profiles {
		o.Profiles = append(o.Profiles, bench.Profile(name))
	}
	if f.gate != "" {
		if o.Gate, err = bench.LoadGate(f.gate, plan); err != nil {
			return o, err
		}
	}
	if f.shard != "" {
		if o.Shard, err = parseShard(f.shard); err != nil {
			return o, err
		}
	}
	if err := f.schedule(cmd, &o, spec); err != nil {
		return o, err
	}
	if o.Out == "" && f.resume {
		return o, errors.New("--resume needs the folder to complete: 'reconbench run --resume DIR', or the first command again with --out DIR")
	}
	if o.Out == "" {
		o.Out = defaultOut()
	}
	// An empty value, as from a variable that is not set, must not pass for no flag.
	if cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("context") {
		if o.Existing, err = envtest.LoadExisting(f.kubeconfig, f.context); err != nil {
			return o, fmt.Errorf("--kubeconfig FILE --context NAME: %w", err)
		}
	}
	if err := o.Validate(); err != nil {
		return o, err
	}
	// Any other failure is the cluster's and not the user's, and the run meets it again.
	if err := o.CheckScope(cmd.Context()); errors.Is(err, bench.ErrUnconfined) {
		return o, err
	}
	return o, nil
}

func parseShard(text string) (result.Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || count < 1 {
		return result.Shard{}, fmt.Errorf("--shard takes I/N, such as 1/3, not %q", text)
	}
	return result.Shard{Index: index, Count: count}, nil
}
