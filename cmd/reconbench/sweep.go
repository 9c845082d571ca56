package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/sweep"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports"
)

func newSweepCommand() *cobra.Command {
	var flags sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep SIDE... --vary KEY=V1,V2,...",
		Short: "Plot each side's costs against a workload parameter or a knob",
		Long: `Sweep runs the sides at each value of a workload parameter or a topology's knob, and fits a line to
each cost. A slope's interval needs four values. For a rate it also finds the capacity: the highest
value at which p99 convergence stays within --max-p99, and whether the subject or the machine was
the limit. If the number of objects rises with the key, it ends with the memory and CPU for larger
numbers.

With several --vary, it runs one topology against every combination of the values, and shows the
shapes that no other beats in goroutines, live heap, API writes and p99 convergence.`,
		Example: `  reconbench sweep baseline rfc0004 --vary functions=15,30,60,90
  reconbench sweep rfc0004 --vary extra-namespaces=0,2,4,8 --metric goroutines/total@idle --quick
  reconbench sweep rfc0004 --vary rate=5,10,20,40 --set operations=400 --max-p99 3s
  reconbench sweep --vary objects=25,50,100,200 --size-for 1000
  reconbench sweep rfc0004 --vary workers=2,10 --vary caches.Secret.metadataOnly=false,true
  reconbench sweep --resume results/DIR`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(flags.vary) > 1 {
				return runE(&flags.runFlags, flags.searchOptions, flags.runAndReport)(cmd, args)
			}
			return runE(&flags.runFlags, flags.sweepOptions, sweepAndReport)(cmd, args)
		},
	}
	flags.register(cmd)
	return cmd
}

// sweepAndReport reports on the points that finished, also when the sweep did not.
func sweepAndReport(cmd *cobra.Command, options sweep.Options) error {
	var runs []*bench.Options
	for i := range options.Points {
		runs = append(runs, &options.Points[i].Run)
	}
	stop := watch(runs...)
	folder, err := sweep.Run(cmd.Context(), options)
	stop()
	if folder == nil {
		return err
	}
	if options.Resume {
		// The earlier charts may be of other metrics, and would stay behind with fewer points.
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder.Dir, "charts")))
	}
	summary, reportErr := reportSweep(cmd, folder)
	if err != nil {
		offerResume(cmd, folder.Dir)
	}
	if err = errors.Join(err, reportErr); err != nil {
		return err
	}
	if len(summary.Capacities) == 0 && !slices.ContainsFunc(summary.Points, func(p result.SweepPoint) bool { return p.State == result.Finished }) {
		return errors.New("the harness lagged at every point. If the machine is busy, free it, lighten the workload or raise --max-lag")
	}
	return nil
}

// reportSweep writes everything that follows from a sweep's captures, its points' reports too, and prints the result.
func reportSweep(cmd *cobra.Command, folder *result.SweepFolder) (*result.Sweep, error) {
	summaries, err := lists.TryMap(folder.Points, writeReports)
	if err != nil {
		return nil, err
	}
	summary, err := sweep.Summarize(folder, summaries)
	if err != nil {
		return nil, err
	}
	r, err := reports.Sweep(folder, summary)
	if err != nil {
		return nil, err
	}
	return summary, cmp.Or(result.WriteJSON(folder.Dir, "sweep.json", summary), publish(cmd, folder.Dir, r))
}
