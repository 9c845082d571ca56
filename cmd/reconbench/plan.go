package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/workloads"
)

func newPlanCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:     "plan WORKLOAD",
		Short:   "Print the timed operations that a workload and a seed expand to",
		Example: "  reconbench plan mixed\n  reconbench plan mixed --seed 7 --set functions=6",
		Args:    arguments(1, 1, "one workload, by name or file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := flags.plan(args[0])
			if err != nil {
				return usageError{err}
			}
			_, err = plan.WriteTo(cmd.OutOrStdout())
			return err
		},
	}
	flags.register(cmd)
	return cmd
}

// planFlags are the flags that turn a workload into a plan.
type planFlags struct {
	set  []string
	seed uint64
}

func (f *planFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "override a workload parameter, as `KEY=VALUE`; may be repeated")
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the seed of the plan and of the simulator's delays")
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
	return workloads.Load(workload, params)
}

func (f *planFlags) plan(workload string, sides ...bench.Subject) (*workloads.Plan, error) {
	spec, err := f.load(workload)
	if err != nil {
		return nil, err
	}
	if len(sides) > 0 {
		// The reference alone decides, so that a rule it lacks is never held against it.
		spec.InferRules(sides[0].CRDs)
	}
	return spec.Plan(f.seed)
}
