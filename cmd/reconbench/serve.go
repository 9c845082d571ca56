package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/topologies"
)

func newServeCommand() *cobra.Command {
	var options topologies.ServeOptions
	var takeOver bool
	cmd := &cobra.Command{
		Use:   "serve TOPOLOGY",
		Short: "Run one topology's controllers, as a trial does",
		Long: `Serve runs the executor model against the cluster that --kubeconfig names, and no other. Like the
real executor, the model takes over or deletes the workloads that another executor made. So serve
refuses a cluster that has any, even from an earlier serve, unless you pass --take-over.`,
		Example: "  reconbench serve rfc0004,workers=1 --kubeconfig test.kubeconfig --metrics-bind-address 127.0.0.1:8080",
		Args:    arguments(1, 1, "one topology"),
		RunE: func(cmd *cobra.Command, args []string) error {
			topology, err := topologies.Parse(args[0])
			if err != nil {
				return usageError{err}
			}
			if _, err := os.Stat(options.Kubeconfig); err != nil {
				return usageError{err}
			}
			// In a trial, the workloads are those of the process before, and the check's requests would be counted.
			if !takeOver && os.Getenv(bench.TrialVariable) == "" {
				if err := topologies.CheckVacant(cmd.Context(), topology, options); errors.Is(err, topologies.ErrOccupied) {
					return usageError{fmt.Errorf("%w. Serving would take them over or delete them: use another cluster, or pass --take-over", err)}
				} else if err != nil {
					return err
				}
			}
			releaseFonts()
			enableProfiles(os.Getenv(bench.ProfileVariable))
			options.Log = cmd.ErrOrStderr()
			return topologies.Serve(cmd.Context(), topology, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "the cluster's kubeconfig `FILE` (required)")
	flags.StringVar(&options.MetricsAddr, "metrics-bind-address", "", "the `ADDRESS` of /metrics, /readyz and /debug/wiring")
	flags.StringVar(&options.PprofAddr, "pprof-bind-address", "", "the `ADDRESS` of /debug/pprof")
	flags.StringVar(&options.NamespacePrefix, "namespace-prefix", "", "a `PREFIX` for default and the knobs' namespaces, the only ones it works in")
	flags.StringVar(&options.Process, "process", "", "the `NAME` of the one to run, if the topology has several processes")
	flags.BoolVar(&takeOver, "take-over", false, "run although that takes over or deletes another executor's workloads")
	_ = cmd.MarkFlagRequired("kubeconfig")
	return cmd
}

// releaseFonts frees the fonts that the chart library parsed as the program started, which would count as the model's
// heap. No chart can be drawn afterwards.
func releaseFonts() {
	clear(liberation.Collection())
	font.DefaultCache, plot.DefaultTextHandler = nil, nil
}

func enableProfiles(list string) {
	wanted := strings.Split(list, ",")
	if slices.Contains(wanted, string(bench.BlockProfile)) {
		runtime.SetBlockProfileRate(1)
	}
	if slices.Contains(wanted, string(bench.MutexProfile)) {
		runtime.SetMutexProfileFraction(1)
	}
}
