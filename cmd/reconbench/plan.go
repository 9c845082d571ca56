package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/internal/secret"
	"github.com/reconbench/reconbench/workloads"
)

func newPlanCommand() *cobra.Command {
	var flags planFlags
	var out string
	cmd := &cobra.Command{
		Use:     "plan WORKLOAD",
		Short:   "Print the timed operations that a workload and a seed expand to",
		Example: "  reconbench plan mixed\n  reconbench plan mixed --seed 7 --set functions=6\n  reconbench plan mixed --seed 7 --out mixed-7.yaml",
		Args:    arguments(1, 1, "one workload, by name or file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, plan, err := flags.plan(args[0])
			if err != nil {
				return usageError{err}
			}
			if out != "" {
				return savePlan(cmd, plan, filepath.Dir(args[0]), out)
			}
			return plan.Print(cmd.OutOrStdout())
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&out, "out", "", "save the plan as a new workload `FILE` that spells out every operation, in place of printing it")
	return cmd
}

// savePlan keeps the secret values that the repository around dir has.
func savePlan(cmd *cobra.Command, plan *workloads.Plan, dir, path string) error {
	var public secret.Public
	public.AddTracked(cmd.Context(), dir)
	public.AddJSON(plan.CRDs)
	shared, err := plan.WithStandIns(&public)
	if err != nil {
		return usageError{err}
	}
	if shared != plan {
		cmd.PrintErrln("Secret values that git does not track are replaced by stand-ins.")
	}
	err = shared.Save(path)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return usageError{fmt.Errorf("%w: give --out a new name in a folder that exists", err)}
	}
	return err
}

// planFlags are the flags that turn a workload into a plan.
type planFlags struct {
	cmd  *cobra.Command
	set  []string
	seed uint64
}

func (f *planFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "override a workload parameter, as `KEY=VALUE`; may be repeated")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the seed of the plan and of the simulator's delays (default: the workload's, or 1)")
}

func (f *planFlags) load(workload string) (*workloads.Spec, error) {
	params := map[string]string{}
	for _, pair := range f.set {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("--set takes KEY=VALUE, such as functions=100, not %q", pair)
		}
		params[key] = value
	}
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if params[key] == secret.Hidden {
			return nil, fmt.Errorf("the value of %s is secret, so no result stores it: add --set %[1]s=VALUE", key)
		}
	}
	return workloads.Load(workload, params)
}

func (f *planFlags) plan(workload string, sides ...bench.Subject) (*workloads.Spec, *workloads.Plan, error) {
	spec, err := f.load(workload)
	if err != nil {
		return nil, nil, err
	}
	if len(sides) > 0 {
		// The reference alone decides, so that a rule it lacks is never held against it.
		spec.InferRules(sides[0].CRDs)
	}
	seed := spec.Seed()
	if f.cmd.Flags().Changed("seed") {
		seed = f.seed
	}
	plan, err := spec.Plan(seed)
	return spec, plan, err
}
