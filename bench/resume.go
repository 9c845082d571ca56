package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/lists"
)

// openFolder starts the result folder, or reopens it for a resumed run, and holds it until release is called.
func (o Options) openFolder() (folder *result.Folder, release func(), err error) {
	run := describeRun(o)
	if run.Programs, err = o.programDigests(); err != nil {
		return nil, nil, err
	}
	if release, err = result.Lock(o.Out, o.Resume); err != nil {
		return nil, nil, err
	}
	if _, err = result.RunManifest.Begin(o.Out, &run, o.Resume, resumeDifference); err == nil {
		folder, err = result.Open(o.Out)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	// No error rate rests on the limit of time, so it may change.
	if limits := folder.Run.Adaptive; limits != nil && limits.MaxSeconds != run.Adaptive.MaxSeconds {
		limits.MaxSeconds, limits.Ended = run.Adaptive.MaxSeconds, ""
	}
	return folder, release, nil
}

// resumeDifference says why the trials of wanted would not belong with those of stored, or is empty.
func resumeDifference(stored, wanted *result.Run) string {
	machine := func(e result.Environment) string { return fmt.Sprintf("%s/%s with %d CPUs", e.OS, e.Arch, e.CPUs) }
	why := cmp.Or(
		difference(stored, wanted),
		result.Differ("shards", stored.Shard, wanted.Shard),
		result.Differ("machines", machine(stored.Environment), machine(wanted.Environment)),
		result.Differ("numbers of recorded programs", len(stored.Programs), len(wanted.Programs)),
	)
	for i := 0; why == "" && i < len(stored.Programs); i++ {
		why = result.Differ("programs of "+stored.Sides[i].Name, stored.Programs[i], wanted.Programs[i])
	}
	return why
}

// checkCluster starts a cluster before any trial, to refuse another version than that of the trials so far.
func (r *runner) checkCluster(ctx context.Context) error {
	earlier := r.folder
	if r.Follows != nil && !isPinned(earlier) {
		earlier = r.Follows
	}
	if !isPinned(earlier) {
		return nil
	}
	cluster, err := r.lanes[0].series.Next(ctx, r.clusterOf(r.Sides[0], r.lanes[0]))
	if err != nil {
		return err
	}
	return checkVersions(earlier, cluster.Versions())
}

// pinCluster holds every side to the versions of the run's first cluster, which are known only once it has started.
func (r *runner) pinCluster(cluster envtest.Versions) error {
	if isPinned(r.folder) {
		return checkVersions(r.folder, cluster)
	}
	sides := r.folder.Run.Sides
	for i := range sides {
		sides[i].Versions.APIServer, sides[i].Versions.Etcd = cluster.APIServer, cluster.Etcd
	}
	return r.folder.SaveRun()
}

func isPinned(folder *result.Folder) bool { return folder.Run.Sides[0].Versions.APIServer != "" }

func checkVersions(pinned *result.Folder, cluster envtest.Versions) error {
	now := result.Versions{APIServer: cluster.APIServer, Etcd: cluster.Etcd}
	return result.RefuseResume(pinned.Dir, clusterDifference(pinned.Run.Sides[0].Versions, now))
}

func (o Options) programDigests() (digests []string, err error) {
	for _, side := range o.Sides {
		hash := sha256.New()
		for _, bin := range slices.Compact(lists.Map(side.programs(), func(p Subject) string { return p.Bin })) {
			program, err := os.Open(bin)
			if err == nil {
				_, err = io.Copy(hash, program)
				program.Close()
			}
			if err != nil {
				return nil, fmt.Errorf("reading the program of %s: %w", side.Name, err)
			}
		}
		digests = append(digests, fmt.Sprintf("%.12x", hash.Sum(nil)))
	}
	return digests, nil
}

// takeUp counts what the folder already holds, and records the gap if work is left.
func (r *runner) takeUp(ctx context.Context) error {
	run, slots := &r.folder.Run, r.slots()
	left := len(r.unfinished(slots))
	r.inherited = len(slots) - left
	if left == 0 && (run.Adaptive == nil || run.Adaptive.Ended != "") {
		return nil
	}
	if err := r.checkCluster(ctx); err != nil || len(r.folder.Trials) == 0 {
		return err
	}
	run.Resumed = append(run.Resumed, time.Now())
	return r.folder.SaveRun()
}

func (r *runner) attemptsAt(s slot) []result.Trial {
	return lists.Filter(r.folder.Trials, func(t result.Trial) bool { return t.Side == r.Sides[s.side].Name && t.Round == s.round })
}

// nextAttempt numbers a slot's next trial after all that are stored.
func (r *runner) nextAttempt(s slot) int {
	return 1 + lists.Max(r.attemptsAt(s), func(t result.Trial) int { return cmp.Or(t.Attempt, 1) })
}
