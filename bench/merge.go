package bench

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// ErrMismatch is wrapped by the error for folders that are not parts of one run.
var ErrMismatch = errors.New("cannot be merged")

// Merge joins the shards of a run in a new folder. It leaves the shards as they are.
func Merge(shards []*result.Folder, out string) (*result.Folder, error) {
	if len(shards) == 0 {
		return nil, fmt.Errorf("no folders %w", ErrMismatch)
	}
	shards = slices.SortedStableFunc(slices.Values(shards), func(a, b *result.Folder) int { return cmp.Compare(a.Run.Shard.Index, b.Run.Shard.Index) })
	for i, b := range shards {
		if b.Run.Imported {
			return nil, fmt.Errorf("%s %w: it holds imported profiles, not trials", b.Dir, ErrMismatch)
		}
		for _, a := range shards[:i] {
			if why := cmp.Or(difference(a.Run, b.Run), programDifference(a.Run, b.Run), overlap(a, b)); why != "" {
				return nil, fmt.Errorf("%s and %s %w: %s", a.Dir, b.Dir, ErrMismatch, why)
			}
		}
	}
	run := shards[0].Run
	run.Shard, run.Resumed, run.Merged = result.Shard{}, nil, run.Merged || len(shards) > 1
	for _, shard := range shards {
		run.Resumed = append(run.Resumed, shard.Run.Resumed...)
		if run.Sides[0].Versions.APIServer == "" {
			run.Sides = shard.Run.Sides
		}
	}
	merged, err := result.Create(out, run)
	if err != nil {
		return nil, err
	}
	for _, shard := range shards {
		for _, t := range shard.Trials {
			captures, err := shard.ReadCaptures(t)
			if err == nil {
				err = merged.AddTrial(t, captures)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return merged, mergeBaseWorkload(shards, out)
}

// mergeBaseWorkload joins the shards' runs of the base's workload, as far as they have any.
func mergeBaseWorkload(shards []*result.Folder, out string) error {
	var parts []*result.Folder
	for _, shard := range shards {
		if dir := filepath.Join(shard.Dir, result.BaseWorkloadDir); result.Begun(dir) {
			part, err := result.Open(dir)
			if err != nil {
				return err
			}
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil
	}
	_, err := Merge(parts, filepath.Join(out, result.BaseWorkloadDir))
	return err
}

// difference says how two runs differ in what was measured, or is empty.
func difference(a, b result.Run) string {
	names := func(r result.Run) (all []string) {
		for _, side := range r.Sides {
			all = append(all, side.Name)
		}
		return all
	}
	switch {
	case a.PlanHash != b.PlanHash:
		return fmt.Sprintf("their plans differ (%s with seed %d is %.12s, and %s with seed %d is %.12s)",
			a.Workload.Name, a.Seed, a.PlanHash, b.Workload.Name, b.Seed, b.PlanHash)
	case !slices.Equal(names(a), names(b)):
		return fmt.Sprintf("their sides differ (%q and %q)", names(a), names(b))
	case a.VariesSeed != b.VariesSeed:
		return "only one of them varies the seed"
	case (a.Adaptive == nil) != (b.Adaptive == nil):
		return "only one of them has a fixed number of trials"
	case a.Adaptive != nil && a.Adaptive.MaxRounds != b.Adaptive.MaxRounds:
		return fmt.Sprintf("their limits are %d and %d rounds", a.Adaptive.MaxRounds, b.Adaptive.MaxRounds)
	case a.Adaptive == nil && a.Trials != b.Trials:
		return fmt.Sprintf("they are parts of runs of %d and of %d trials a side", a.Trials, b.Trials)
	case a.Environment.Controllers != b.Environment.Controllers:
		return fmt.Sprintf("their clusters' controllers differ (%s and %s)", a.Environment.Controllers, b.Environment.Controllers)
	case a.Environment.Sandbox != b.Environment.Sandbox:
		return fmt.Sprintf("their sandboxes differ (%q and %q)", a.Environment.Sandbox, b.Environment.Sandbox)
	case !reflect.DeepEqual(a.Gate, b.Gate):
		return "their gates differ"
	}
	for i, side := range a.Sides {
		if why := sideDifference(side, b.Sides[i]); why != "" {
			return why
		}
	}
	return ""
}

func sideDifference(a, b result.Side) string {
	if why := clusterDifference(a.Versions, b.Versions); why != "" {
		return why
	}
	b.Versions.APIServer, b.Versions.Etcd = a.Versions.APIServer, a.Versions.Etcd
	var how string
	switch {
	case a == b:
		return ""
	case a.Revision != b.Revision:
		how = fmt.Sprintf("its revisions are %q and %q", a.Revision, b.Revision)
	case a.Recipe != b.Recipe:
		how = "its commands, variables, endpoints, CRDs, namespaces, manifests or webhooks differ"
	default:
		how = fmt.Sprintf("%+v and %+v", a, b)
	}
	return fmt.Sprintf("the side %s is not the same program in both (%s)", a.Name, how)
}

// programDifference leaves out a side that was built from a revision. That names its source, and a build on another
// machine may give other bytes, if only for a date in them.
func programDifference(a, b result.Run) string {
	for i, side := range a.Sides {
		if i < min(len(a.Programs), len(b.Programs)) && side.Revision == "" && a.Programs[i] != b.Programs[i] {
			return fmt.Sprintf("the side %s is not the same program in both (the digests of its files are %s and %s): give every shard one build",
				side.Name, a.Programs[i], b.Programs[i])
		}
	}
	return ""
}

// clusterDifference is empty too if either cluster never started, and so has no versions.
func clusterDifference(a, b result.Versions) string {
	if a.APIServer == "" || b.APIServer == "" || a.APIServer == b.APIServer && a.Etcd == b.Etcd {
		return ""
	}
	return fmt.Sprintf("their cluster versions differ (apiserver %q with etcd %q, and %q with %q)", a.APIServer, a.Etcd, b.APIServer, b.Etcd)
}

// overlap names a round that both folders hold: a round's sides must all come from one machine, and once.
func overlap(a, b *result.Folder) string {
	for _, x := range a.Trials {
		if !slices.ContainsFunc(b.Trials, func(y result.Trial) bool { return x.Round == y.Round }) {
			continue
		}
		if x.Attribution {
			return "both hold the attribution trials, so one is a duplicate"
		}
		return fmt.Sprintf("both hold round %d, so one is a duplicate; split a run with --shard", x.Round)
	}
	return ""
}
