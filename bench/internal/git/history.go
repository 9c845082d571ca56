package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// FirstParents lists the commits from one ref to a later one, both included, as the later one's branch met them.
func (r *Repository) FirstParents(ctx context.Context, from, to string) ([]result.Commit, error) {
	first, err := r.Commit(ctx, from)
	if err != nil {
		return nil, err
	}
	last, err := r.Commit(ctx, to)
	if err != nil {
		return nil, err
	}
	if first == last {
		return nil, fmt.Errorf("%s and %s are the same commit", from, to)
	}
	if _, err := r.git(ctx, "merge-base", "--is-ancestor", first, last); err != nil {
		return nil, fmt.Errorf("%s is no ancestor of %s: give the older commit first, or fetch the history between them", from, to)
	}
	var commits []result.Commit
	for _, selection := range [][]string{{"--max-count=1", first}, {"--first-parent", "--reverse", first + ".." + last}} {
		lines, err := r.git(ctx, append([]string{"log", "--no-show-signature", "--format=%H %s"}, append(selection, "--")...)...)
		if err != nil {
			return nil, err
		}
		for line := range strings.SplitSeq(lines, "\n") {
			id, subject, _ := strings.Cut(line, " ")
			commits = append(commits, result.Commit{ID: id, Subject: subject})
		}
	}
	// Otherwise the next commit would be blamed for all that it lacks of the first.
	if parent, _ := r.git(ctx, "rev-parse", "--verify", "--quiet", commits[1].ID+"^"); parent != first {
		return nil, fmt.Errorf("%s came into %s by a merge, and is none of its first parents: give one of those, such as %.10s", from, to, cmp.Or(parent, commits[1].ID))
	}
	return commits, nil
}
