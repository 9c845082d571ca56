package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
)

// ErrNotResumable is wrapped by the error for a folder that holds another run than the one that is to be completed.
var ErrNotResumable = errors.New("cannot be resumed")

// openFolder starts the result folder, or reopens it for a resumed run, and holds it until release is called.
func (o Options) openFolder() (folder *result.Folder, release func(), err error) {
	run := describeRun(o)
	if run.Programs, err = o.programDigests(); err != nil {
		return nil, nil, err
	}
	if release, err = o.holdFolder(); err != nil {
		return nil, nil, err
	}
	if o.Resume {
		result.ClearFalseStart(o.Out)
	}
	if !o.Resume || result.CheckVacant(o.Out) == nil {
		folder, err = result.Create(o.Out, run)
	} else {
		folder, err = reopen(o.Out, run)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return folder, release, nil
}

// holdFolder keeps other runs out of the result folder.
func (o Options) holdFolder() (release func(), err error) {
	if err := os.MkdirAll(o.Out, 0o755); err != nil {
		return nil, cmp.Or(result.CheckVacant(o.Out), fmt.Errorf("creating the result folder: %w", err))
	}
	lock := flock.New(o.Out, flock.SetFlag(os.O_RDONLY))
	// Some network file systems have no locks. A run goes on there, unguarded.
	if held, err := lock.TryLock(); held || err != nil {
		return func() { _ = lock.Close() }, nil //nolint:nilerr // as above
	}
	if o.Resume {
		return nil, fmt.Errorf("%s %w: another reconbench is still writing to it", o.Out, ErrNotResumable)
	}
	return nil, fmt.Errorf("%s: %w", o.Out, result.ErrOccupied)
}

func reopen(dir string, wanted result.Run) (*result.Folder, error) {
	folder, err := result.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", dir, ErrNotResumable, err)
	}
	stored := folder.Run
	if why := unlike(stored, wanted); why != "" {
		return nil, errUnlike(dir, why)
	}
	// No error rate rests on the limit of time, so it may change.
	if limits := stored.Adaptive; limits != nil && limits.MaxSeconds != wanted.Adaptive.MaxSeconds {
		limits.MaxSeconds, limits.Ended = wanted.Adaptive.MaxSeconds, ""
	}
	return folder, nil
}

func errUnlike(dir, why string) error {
	return fmt.Errorf("%s %w, because it and this run are not the same: %s. Repeat its command, or choose another folder with --out",
		dir, ErrNotResumable, why)
}

// unlike says why the trials of wanted would not belong with those of stored, or is empty.
func unlike(stored, wanted result.Run) string {
	if why := difference(stored, wanted); why != "" {
		return why
	}
	a, b := stored.Environment, wanted.Environment
	switch {
	case stored.Shard != wanted.Shard:
		return "they are different shards"
	case a.OS != b.OS || a.Arch != b.Arch || a.CPUs != b.CPUs:
		return fmt.Sprintf("their machines differ (%s/%s with %d CPUs, and %s/%s with %d)", a.OS, a.Arch, a.CPUs, b.OS, b.Arch, b.CPUs)
	case len(stored.Programs) != len(wanted.Programs):
		return "it does not record which builds it measured"
	}
	for i, digest := range stored.Programs {
		if digest != wanted.Programs[i] {
			return fmt.Sprintf("the program of %s has changed", stored.Sides[i].Name)
		}
	}
	return ""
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
	if why := clusterDifference(pinned.Run.Sides[0].Versions, result.Versions{APIServer: cluster.APIServer, Etcd: cluster.Etcd}); why != "" {
		return errUnlike(pinned.Dir, why)
	}
	return nil
}

func (o Options) programDigests() (digests []string, err error) {
	for _, side := range o.Sides {
		program, err := os.Open(side.Bin)
		hash := sha256.New()
		if err == nil {
			_, err = io.Copy(hash, program)
			program.Close()
		}
		if err != nil {
			return nil, fmt.Errorf("reading the program of %s: %w", side.Name, err)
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
	return slices.DeleteFunc(slices.Clone(r.folder.Trials), func(t result.Trial) bool {
		return t.Side != r.Sides[s.side].Name || t.Round != s.round
	})
}

// nextAttempt numbers a slot's next trial after all that are stored.
func (r *runner) nextAttempt(s slot) int {
	last := 0
	for _, t := range r.attemptsAt(s) {
		last = max(last, cmp.Or(t.Attempt, 1))
	}
	return last + 1
}
