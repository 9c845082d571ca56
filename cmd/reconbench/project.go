package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/disk"
)

// findUp looks for a path in the current folder and those above it, as far as the top of the repository.
func findUp(path string) (dir string, found bool) {
	for dir = "."; !disk.Exists(filepath.Join(dir, path)); dir = filepath.Join(dir, "..") {
		if abs, err := filepath.Abs(dir); err != nil || abs == filepath.Dir(abs) || disk.Exists(filepath.Join(dir, ".git")) {
			return "", false
		}
	}
	return dir, true
}

// findBelow returns the subject files of the projects below the current folder, if that is in a repository or a module.
func findBelow() (subjects []string) {
	_, inRepository := findUp(".git")
	if _, inModule := findUp("go.mod"); !inRepository && !inModule {
		return nil
	}
	_ = filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && scaffold.IsSkipped(entry.Name()) {
			return fs.SkipDir
		}
		if path := filepath.Join(dir, scaffold.Dir, scaffold.SubjectName); entry.IsDir() && disk.Exists(path) {
			subjects = append(subjects, path)
		}
		return nil
	})
	return subjects
}

// withProjectSubject returns the sides that were typed, or else the project's subject file.
func withProjectSubject(args []string) ([]string, error) {
	if len(args) > 0 {
		return args, nil
	}
	path := filepath.Join(scaffold.Dir, scaffold.SubjectName)
	if dir, found := findUp(path); found {
		return []string{filepath.Join(dir, path)}, nil
	}
	below := findBelow()
	switch len(below) {
	case 0:
		return nil, errors.New("give one or more sides, such as the topologies 'baseline rfc0004' or a subject file; " +
			"or, in an operator's project, let 'reconbench init' write " + path)
	case 1:
		return below, nil
	}
	return nil, fmt.Errorf("there are several projects below this folder: give one of %s, or run the command in its project", strings.Join(below, ", "))
}

// companion returns the file of that name that goes with a side, or nothing: one beside a subject file, or
// else the project's. A topology has none, because the built-in workloads are for it.
func companion(side, name string) string {
	if !isSubjectFile(side) {
		return ""
	}
	if beside := filepath.Join(filepath.Dir(side), name); disk.Exists(beside) {
		return beside
	}
	if dir, found := findUp(filepath.Join(scaffold.Dir, name)); found {
		return filepath.Join(dir, scaffold.Dir, name)
	}
	return ""
}
