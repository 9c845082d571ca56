package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/git"
	"github.com/reconbench/reconbench/internal/wording"
)

// gaps is what a revision's copy does not hold. It is stored beside the copy.
type gaps struct {
	// Modules are read where they are, and Submodules were not checked out.
	Modules, Submodules []string
}

const gapsFile = "gaps.json"

func (g gaps) write(dir string) error {
	data, _ := json.Marshal(g) // It holds only text.
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, gapsFile), data, 0o644))
}

func (r *Revision) readGaps() error {
	data, err := os.ReadFile(filepath.Join(r.dir, gapsFile))
	if err == nil {
		err = json.Unmarshal(data, r.gaps)
	}
	if err != nil {
		return fmt.Errorf("the copy of the revision is damaged, so remove %s: %w", r.dir, err)
	}
	r.gaps.Modules = slices.DeleteFunc(r.gaps.Modules, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "go.mod"))
		return err != nil // No build can use it.
	})
	return nil
}

// differences says how a build of the copy may differ from one in the checkout. Its inputs are patterns of files. A
// build that has failed may lack any Go file or submodule.
func (r *Revision) differences(ctx context.Context, inputs []string, failed bool) []string {
	var patterns, sentences []string
	if failed {
		patterns = []string{"**/*.go"}
	}
	for _, input := range inputs {
		if pattern, own := strings.CutPrefix(input, filepath.Join(r.dir, "src")+string(filepath.Separator)); own {
			patterns = append(patterns, pattern)
		}
	}
	slices.Sort(patterns)
	if ignored := git.Ignored(ctx, r.root, slices.Compact(patterns)); len(ignored) > 0 {
		sentences = append(sentences, "It is built without "+wording.Few(ignored, "other file")+
			", which git ignores. Commit what the build needs, or make it in the subject file's build command.")
	}
	if absent := r.gaps.Submodules; failed && len(absent) > 0 {
		sentences = append(sentences, "It is built without the submodules that are not checked out: "+wording.Few(absent, "other")+
			". If it needs one, run 'git submodule update --init'.")
	}
	if outside := r.gaps.Modules; len(outside) > 0 {
		sentences = append(sentences, "Its go.mod or go.work names modules that the revision does not hold, so they are used as they are now: "+
			wording.Few(outside, "other")+".")
	}
	return sentences
}
