package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold"
)

// amend gives the subject what a trial showed it to lack, and reports whether that is worth another one.
func (s scout) amend(last attempt) (bool, error) {
	added, err := s.addCRDs(last)
	if err != nil || len(added) == 0 {
		return false, err
	}
	path := filepath.Join(s.dir, subjectName)
	if s.keepsSubject {
		return false, fmt.Errorf("the operator needs CRDs that %s does not install: add %s under crds there, and run 'reconbench init' again", path, strings.Join(added, ", "))
	}
	file, err := s.project.Subject()
	if err != nil {
		return false, err
	}
	fmt.Fprintf(s.cmd.OutOrStdout(), "added %s to the crds of %s\n", strings.Join(added, ", "), path)
	return true, os.WriteFile(path, file.Data, 0o644)
}

// addCRDs returns the files, as the subject file names them, that have the kinds which the subject needs.
func (s scout) addCRDs(last attempt) (added []string, err error) {
	var blocked error
	for _, need := range last.needs {
		supplied, err := s.project.Supply(s.cmd.Context(), need.Kind, last.subject.CRDs)
		if err != nil {
			return nil, err
		}
		for _, crd := range supplied {
			if added = append(added, crd.Name); crd.Data == nil {
				continue
			}
			file := projectFile{name: crd.Name, make: func() (scaffold.File, error) { return crd.File, nil }}
			if err := file.writeNew(s.dir, s.cmd.OutOrStdout()); err != nil {
				return nil, err
			}
		}
		if need.Blocks && last.seen != nil {
			blocked = fmt.Errorf("a controller of the operator does not start, because the cluster does not serve %s: "+
				"add a CRD with that version under crds in %s, or use a Kubernetes version that has it", need.Kind, filepath.Join(s.dir, subjectName))
		}
	}
	if len(added) == 0 {
		return nil, blocked
	}
	return slices.Compact(slices.Sorted(slices.Values(added))), nil
}
