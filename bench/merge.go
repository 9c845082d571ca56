package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"syscall"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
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
			if why := cmp.Or(difference(&a.Run, &b.Run), programDifference(&a.Run, &b.Run), overlap(a, b)); why != "" {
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
	return merged, cmp.Or(mergeBaseWorkload(shards, out), copyExploration(shards[0].Dir, out))
}

// copyExploration takes that of the first shard, which alone has one.
func copyExploration(from, to string) error {
	for _, name := range []string{result.ProfileFile, result.CasesDir, result.ExplorationManifest.File} {
		data, err := os.ReadFile(filepath.Join(from, name))
		if errors.Is(err, syscall.EISDIR) {
			err = os.CopyFS(filepath.Join(to, name), os.DirFS(filepath.Join(from, name)))
		} else if err == nil {
			err = result.WriteFile(to, name, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("copying what the cases showed: %w", err)
		}
	}
	return nil
}

// mergeBaseWorkload joins the shards' runs of the base's workload, as far as they have any.
func mergeBaseWorkload(shards []*result.Folder, out string) error {
	parts, err := lists.TryMap(shards, func(shard *result.Folder) (*result.Folder, error) {
		return result.OpenIfBegun(filepath.Join(shard.Dir, result.BaseWorkloadDir))
	})
	if parts = lists.Filter(parts, func(part *result.Folder) bool { return part != nil }); len(parts) == 0 {
		return err
	}
	_, err = Merge(parts, filepath.Join(out, result.BaseWorkloadDir))
	return err
}

// difference says how two runs differ in what was measured, or is empty.
func difference(a, b *result.Run) string {
	switch {
	case a.PlanHash != b.PlanHash:
		return fmt.Sprintf("their plans differ (%s with seed %d is %.12s, and %s with seed %d is %.12s)",
			a.Workload.Name, a.Seed, a.PlanHash, b.Workload.Name, b.Seed, b.PlanHash)
	case !reflect.DeepEqual(a.Gate, b.Gate):
		return "their gates differ"
	}
	why := cmp.Or(
		result.Differ("numbers of sides", len(a.Sides), len(b.Sides)),
		result.Differ("values of --vary-seed", a.VariesSeed, b.VariesSeed),
		result.Differ("numbers of trials", plannedTrials(a), plannedTrials(b)),
		result.Differ("clusters' controllers", a.Environment.Controllers, b.Environment.Controllers),
		result.Differ("sandboxes", a.Environment.Sandbox, b.Environment.Sandbox),
	)
	for i := 0; why == "" && i < len(a.Sides); i++ {
		why = sideDifference(a.Sides[i], b.Sides[i])
	}
	return why
}

func plannedTrials(run *result.Run) string {
	if run.Adaptive != nil {
		return fmt.Sprintf("up to %d", run.Adaptive.MaxRounds)
	}
	return strconv.Itoa(run.Trials)
}

func sideDifference(a, b result.Side) string {
	cluster := clusterDifference(a.Versions, b.Versions)
	b.Versions.APIServer, b.Versions.Etcd = a.Versions.APIServer, a.Versions.Etcd
	return cmp.Or(
		result.Differ("sides", a.Name, b.Name),
		cluster,
		result.Differ("revisions of "+a.Name, a.Revision, b.Revision),
		result.Differ("commands, variables, endpoints, CRDs, namespaces, manifests or webhooks of "+a.Name, a.Recipe, b.Recipe),
		result.Differ("builds of "+a.Name, a, b),
	)
}

// programDifference leaves out a side that was built from a revision. That names its source, and a build on another
// machine may give other bytes, if only for a date in them.
func programDifference(a, b *result.Run) string {
	for i, side := range a.Sides {
		if i < min(len(a.Programs), len(b.Programs)) && side.Revision == "" && a.Programs[i] != b.Programs[i] {
			return result.Differ("programs of "+side.Name, a.Programs[i], b.Programs[i]) + ": give every shard one build"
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
