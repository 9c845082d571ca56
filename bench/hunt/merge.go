package hunt

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Merge joins the shards of a hunt in a new folder, with each finding once. It leaves the shards as they are.
func Merge(dirs []string, out string) (*result.Hunt, error) {
	var shards []*result.Hunt
	for i, dir := range dirs {
		shard, err := result.HuntManifest.Read(dir)
		if err != nil {
			return nil, fmt.Errorf("%s %w: %w", dir, bench.ErrMismatch, err)
		}
		if shard.Shard.Count == 0 {
			return nil, fmt.Errorf("%s %w: it is a whole hunt; split one with --shard", dir, bench.ErrMismatch)
		}
		for j, other := range shards {
			why := difference(other, shard)
			if other.Shard.Index == shard.Shard.Index || other.Shard.Count != shard.Shard.Count {
				why = fmt.Sprintf("they are the shards %d/%d and %d/%d", other.Shard.Index, other.Shard.Count, shard.Shard.Index, shard.Shard.Count)
			}
			if why != "" {
				return nil, fmt.Errorf("%s and %s %w: %s", dirs[j], dirs[i], bench.ErrMismatch, why)
			}
		}
		shards = append(shards, shard)
	}
	if len(shards) == 0 {
		return nil, fmt.Errorf("no folders %w", bench.ErrMismatch)
	}
	if err := result.CheckVacant(out); err != nil {
		return nil, err
	}
	merged := *shards[0]
	merged.Shard, merged.Points, merged.Pairs, merged.Seconds, merged.Budget = result.Shard{}, map[result.FaultKind]int{}, 0, 0, 0
	merged.Findings, merged.OnBase, merged.SeenShared, merged.Attempts = []result.HuntFinding{}, nil, nil, []result.Attempt{}
	merged.Finished = len(shards) == shards[0].Shard.Count
	for i, shard := range shards {
		merged.Shards, merged.Attempts = append(merged.Shards, shard.Shard), append(merged.Attempts, shard.Attempts...)
		merged.Pairs, merged.Seconds, merged.Budget = merged.Pairs+shard.Pairs, merged.Seconds+shard.Seconds, merged.Budget+shard.Budget
		merged.Finished = merged.Finished && shard.Finished
		merged.SeenShared = append(merged.SeenShared, lists.Filter(shard.SeenShared, func(f result.HuntFinding) bool { return !slices.ContainsFunc(merged.SeenShared, f.Like) })...)
		for kind, points := range shard.Points {
			merged.Points[kind] += points
		}
		for i, s := range shard.Stories[:min(len(shard.Stories), len(merged.Stories))] {
			if s.Searched < merged.Stories[i].Searched {
				merged.Stories[i] = s
			}
		}
		for folder, findings := range map[string][2]*[]result.HuntFinding{findingsFolder: {&merged.Findings, &shard.Findings}, baseFolder: {&merged.OnBase, &shard.OnBase}} {
			for _, f := range *findings[1] {
				if !filepath.IsLocal(f.Workload) {
					return nil, fmt.Errorf("%s %w: it names the workload %q, which is outside it", dirs[i], bench.ErrMismatch, f.Workload)
				}
				if err := addFinding(findings[0], f, filepath.Join(dirs[i], path.Dir(f.Workload)), out, folder); err != nil {
					return nil, err
				}
			}
		}
	}
	return &merged, result.HuntManifest.Write(out, &merged)
}

// The folders, within a hunt's, of its findings and of those that the base has too.
const findingsFolder, baseFolder = "findings", "on-base"

// addFinding counts a finding's plans toward its like, or else adds it and copies its files from dir.
func addFinding(findings *[]result.HuntFinding, f result.HuntFinding, dir, out, folder string) error {
	if countToward(*findings, f) {
		return nil
	}
	folder = path.Join(folder, strconv.Itoa(len(*findings)+1))
	target := filepath.Join(out, folder)
	if err := os.RemoveAll(target); err != nil { // of a hunt that was killed here
		return err
	}
	if err := os.CopyFS(target, os.DirFS(dir)); err != nil {
		return fmt.Errorf("storing a finding: %w", err)
	}
	f.Workload, f.Trial = path.Join(folder, workloadFile), path.Join(folder, trialFolder)
	*findings = append(*findings, f)
	return nil
}

func countToward(findings []result.HuntFinding, f result.HuntFinding) bool {
	i := slices.IndexFunc(findings, f.Like)
	if i < 0 {
		return false
	}
	findings[i].Plans += f.Plans
	for _, kind := range f.ReachedBy {
		findings[i].ReachedBy = lists.AppendNew(findings[i].ReachedBy, kind)
	}
	return true
}
