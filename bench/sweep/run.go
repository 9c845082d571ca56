// Package sweep measures how costs follow a workload parameter or a knob.
//
// [Run] makes an ordinary comparison at each value. [Summarize] then fits a line to each side's costs, says where
// none fits, finds a rate's capacity and what limited it, and estimates memory and CPU for a number of objects.
// docs/sweeps.md gives the rules.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
)

// Run runs every point and returns the sweep's folder. If it fails or ctx ends once a point has begun, it returns
// the folder too. A point at which the harness cannot keep to the plan is a finding, and no error.
func Run(ctx context.Context, o Options) (*result.SweepFolder, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	release, err := result.Lock(o.Out, o.Resume)
	if err != nil {
		return nil, err
	}
	defer release()
	plan := o.plan()
	if _, err := result.SweepManifest.Begin(o.Out, plan, o.Resume, difference); err != nil {
		return nil, err
	}
	err = o.runPoints(ctx, plan.Bound > 0)
	if errors.Is(err, result.ErrNotResumable) {
		return nil, err
	}
	if entries, _ := os.ReadDir(o.Out); len(entries) == 1 {
		// No point has begun, so the folder is left free for another try.
		return nil, errors.Join(err, os.Remove(filepath.Join(o.Out, result.SweepManifest.File)))
	}
	// Only now is a resumed sweep known to be the same one, and its choice of metrics and bound taken over.
	err = errors.Join(err, result.SweepManifest.Write(o.Out, plan))
	// Read back, so that this report and a rebuilt one start from the same record.
	folder, readErr := result.OpenSweep(o.Out)
	return folder, errors.Join(err, readErr)
}

func difference(stored, wanted *result.SweepPlan) string {
	why := cmp.Or(
		result.Differ("keys", stored.Key, wanted.Key),
		result.Differ("values", stored.Values, wanted.Values),
		result.Differ("sides", stored.Sides, wanted.Sides),
	)
	if why == "" && !slices.Equal(stored.PlanHashes, wanted.PlanHashes) {
		return "their workloads, parameters or seeds differ"
	}
	return why
}

func (o Options) runPoints(ctx context.Context, forCapacity bool) error {
	var first *result.Folder
	for i, p := range o.Points {
		run := p.Run
		run.Out, run.Resume = filepath.Join(o.Out, result.PointDir(i)), o.Resume
		if o.Resume {
			run.Follows = first
		}
		if run.Parallel == bench.AutoParallel && forCapacity {
			run.Parallel = 1 // A capacity is what a side can do with the machine to itself.
		}
		if forCapacity {
			run.Timed = 0
		} else if len(o.Metrics) > 0 && !slices.ContainsFunc(o.Metrics, func(m string) bool { return measure.IsTiming(strings.Split(m, "@")[0]) }) {
			run.Timed = cmp.Or(run.Timed, 1)
		}
		if run.Log != nil {
			fmt.Fprintf(run.Log, "point %d/%d  %s=%s\n", i+1, len(o.Points), o.Key, p.Value)
		}
		point, err := bench.Run(ctx, run)
		if lagged := errors.Is(err, bench.ErrInvalid) && stateOf(point) == result.Lagged; err != nil && !lagged {
			return fmt.Errorf("at %s=%s: %w", o.Key, p.Value, err)
		}
		first = cmp.Or(first, point)
	}
	return nil
}

func stateOf(point *result.Folder) result.PointState {
	switch {
	case point == nil:
		return result.Unfinished
	case !slices.ContainsFunc(point.Run.Sides, func(s result.Side) bool { return len(point.Valid(s.Name)) < point.Run.Trials }):
		return result.Finished
	case finalLag(point) != "":
		return result.Lagged
	}
	return result.Unfinished
}

// finalLag describes the lag after which a run gave up, or is empty.
func finalLag(point *result.Folder) string {
	for _, t := range point.Trials {
		followed := slices.ContainsFunc(point.Trials, func(next result.Trial) bool {
			return next.Side == t.Side && next.Round == t.Round && next.Attempt > t.Attempt
		})
		if t.Lagged && t.Attempt >= trial.MaxAttempts && !followed {
			return t.Invalid
		}
	}
	return ""
}
