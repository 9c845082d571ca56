// Package sweep measures how costs follow a workload parameter or a knob.
//
// [Run] makes an ordinary comparison at each value. [Summarize] then fits a line to each side's costs, says where
// none fits, finds a rate's capacity and what limited it, and estimates memory and CPU for a number of objects.
// docs/sweeps.md gives the rules.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
)

// Run runs every point and returns the sweep's folder. If it fails or ctx ends once a point has begun, it returns
// the folder too. A point at which the harness cannot keep to the plan is a finding, and no error.
func Run(ctx context.Context, o Options) (*result.SweepFolder, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	folder, err := o.openFolder()
	if err != nil {
		return nil, err
	}
	for i := range o.Points {
		if err = o.runPoint(ctx, folder, i); err != nil {
			break
		}
	}
	switch {
	case errors.Is(err, bench.ErrNotResumable):
		return nil, err
	case !slices.ContainsFunc(folder.Points, func(f *result.Folder) bool { return f != nil }):
		folder.Abandon()
		return nil, err
	}
	// Only now is a resumed sweep known to be the same one, and its choice of metrics and bound taken over.
	folder.Plan = o.plan()
	return folder, errors.Join(err, folder.SavePlan())
}

func (o Options) openFolder() (*result.SweepFolder, error) {
	plan := o.plan()
	if o.Resume {
		result.ClearFalseStart(o.Out)
	}
	if !o.Resume || result.CheckVacant(o.Out) == nil {
		return result.CreateSweep(o.Out, plan)
	}
	folder, err := result.OpenSweep(o.Out)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", o.Out, bench.ErrNotResumable, err)
	}
	var why string
	switch stored := folder.Plan; {
	case stored.Key != plan.Key || !slices.Equal(stored.Values, plan.Values):
		why = fmt.Sprintf("it varies %s over %q", stored.Key, stored.Values)
	case !slices.Equal(stored.Sides, plan.Sides):
		why = fmt.Sprintf("its sides are %q", stored.Sides)
	case !slices.Equal(stored.PlanHashes, plan.PlanHashes):
		why = "its workload, parameters or seed differ"
	default:
		return folder, nil
	}
	return nil, fmt.Errorf("%s %w: %s. Repeat its command, or choose another folder with --out", o.Out, bench.ErrNotResumable, why)
}

func (o Options) runPoint(ctx context.Context, folder *result.SweepFolder, index int) error {
	run := o.Points[index].Run
	run.Out, run.Resume, run.Progress = filepath.Join(o.Out, result.PointDir(index)), o.Resume, nil
	if o.Resume {
		run.Follows = folder.Points[0]
	}
	if run.Parallel == bench.AutoParallel && o.plan().Bound > 0 {
		run.Parallel = 1 // A capacity is what a side can do with the machine to itself.
	}
	if o.Progress != nil {
		run.Progress = func(p bench.Progress) { o.Progress(index, p) }
	}
	point, err := bench.Run(ctx, run)
	if point != nil {
		// Read back, so that this report and a rebuilt one start from the same record.
		var readErr error
		if folder.Points[index], readErr = result.Open(run.Out); readErr != nil {
			return errors.Join(err, readErr)
		}
	}
	if err == nil || errors.Is(err, bench.ErrInvalid) && stateOf(point) == result.Lagged {
		return nil
	}
	return fmt.Errorf("at %s=%s: %w", o.Key, o.Points[index].Value, err)
}

func stateOf(point *result.Folder) result.PointState {
	switch {
	case point == nil:
		return result.Unfinished
	case !slices.ContainsFunc(point.Run.Sides, func(s result.Side) bool { return len(point.Valid(s.Name)) < point.Run.Trials }):
		return result.Finished
	case finalLaggedTrial(point) != nil:
		return result.Lagged
	}
	return result.Unfinished
}

// finalLaggedTrial returns the lagging trial after which a run gave up, or nil.
func finalLaggedTrial(point *result.Folder) *result.Trial {
	for i, t := range point.Trials {
		followed := slices.ContainsFunc(point.Trials, func(next result.Trial) bool {
			return next.Side == t.Side && next.Round == t.Round && next.Attempt > t.Attempt
		})
		if t.Lagged && t.Attempt >= trial.MaxAttempts && !followed {
			return &point.Trials[i]
		}
	}
	return nil
}
