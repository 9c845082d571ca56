package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// try runs a workload, and amends the subject, until nothing is left to try. It returns an error unless the subject then starts.
func (s *scout) try(workload []byte) (attempt, error) {
	fmt.Fprintln(s.Log, "Trying the operator, to see that it starts and what it needs. --offline skips this.")
	var best attempt
	var tried []Way
	for next, isOtherWay := s.project, false; next != nil; {
		last, err := s.trial(workload)
		if err = cmp.Or(context.Cause(s.ctx), err); err != nil {
			return last, err
		}
		if !isOtherWay || last.lack < best.lack {
			best, s.project = last, next
		}
		added, err := s.addCRDs(best)
		if err != nil {
			return best, err
		}
		ways := slices.DeleteFunc(s.project.Ways(best.lack), func(way Way) bool { return s.keepsSubject || slices.Contains(tried, way) })
		switch next, isOtherWay = nil, len(added) == 0; {
		case len(added) > 0:
			fmt.Fprintf(s.Log, "Trying it again, with %s under crds.\n", strings.Join(added, " and "))
			next = s.project
		case len(ways) > 0:
			fmt.Fprintf(s.Log, "Trying it again, %s.\n", ways[0])
			if next, err = s.project.With(s.ctx, ways[0]); err != nil {
				return best, err
			}
			tried = append(tried, ways[0])
		}
		// With nothing left to try, this takes back a way that did not help.
		if err := s.rewrite(cmp.Or(next, s.project)); err != nil {
			return best, err
		}
	}
	return best, s.conclude(best)
}

// conclude says what the subject still lacks.
func (s *scout) conclude(best attempt) error {
	path := filepath.Join(s.dir, SubjectName)
	if best.seen == nil {
		return fmt.Errorf("%w\nThe operator did not start. Correct %s and run 'reconbench init' again, or add --offline to do without the trial", best.failure, path)
	}
	for _, need := range best.needs {
		if need.Blocks {
			return fmt.Errorf("a controller of the operator does not start, because the cluster does not serve %s: "+
				"add a CRD with that version under crds in %s, or use a Kubernetes version that has it", need.Kind, path)
		}
	}
	if best.lack == LacksMetrics {
		fmt.Fprintf(s.Log, "Warning: the operator served no metrics, so its reconciles are not counted. If it has some, turn them on in %s, and give metrics.url.\n", path)
	}
	if best.lacksProfiles {
		fmt.Fprintf(s.Log, "Warning: the operator served no profiles, so its goroutines and heap are not explained. Check package or pprof.url in %s.\n", path)
	}
	return nil
}

// rewrite replaces the files that this init has written, and no others.
func (s *scout) rewrite(project *Project) error {
	write := func(name string, content func() (File, error)) error {
		file, err := content()
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(s.dir, name), file.Data, 0o644)
	}
	var err error
	switch {
	case s.keepsSubject:
		return nil
	case s.keepsCopy:
	case project.NeedsCopy():
		err = write(CopyName, project.Copy)
	default:
		if err = os.Remove(filepath.Join(s.dir, CopyName)); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	return cmp.Or(err, write(SubjectName, project.Subject))
}

// addCRDs returns the files, as the subject file names them, that have the kinds which the subject needs.
func (s *scout) addCRDs(last attempt) (added []string, err error) {
	for _, need := range last.needs {
		supplied, err := s.project.Supply(s.ctx, need.Kind, last.subject.CRDs)
		if err != nil {
			return nil, err
		}
		for _, crd := range supplied {
			if added = append(added, crd.Name); crd.Data == nil {
				continue
			}
			file := projectFile{name: crd.Name, make: func() (File, error) { return crd.File, nil }}
			if err := file.writeNew(s.dir, s.Out); err != nil {
				return nil, err
			}
		}
	}
	if added = slices.Compact(slices.Sorted(slices.Values(added))); len(added) > 0 && s.keepsSubject {
		return nil, fmt.Errorf("the operator needs CRDs that %s does not install: add %s under crds there, and run 'reconbench init' again",
			filepath.Join(s.dir, SubjectName), strings.Join(added, " and "))
	}
	return added, nil
}
