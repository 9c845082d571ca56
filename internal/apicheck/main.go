// Apicheck compares the exported API of the module in the current folder with that of its last release, by apidiff.
//
//	apicheck FILE          fails if a change breaks the API that FILE holds
//	apicheck -write FILE   stores the current API in FILE
//
// FILE holds Go declarations without bodies. Unlike a commit it is there in a shallow clone, and unlike the compiler's
// export data it can be reviewed, and read by any later Go.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

func main() {
	renew := flag.Bool("write", false, "store the current API instead of comparing with it")
	flag.Parse()
	run := check
	if *renew {
		run = write
	}
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: apicheck [-write] FILE")
		os.Exit(2)
	}
	if err := run(".", flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

// check fails if the module in dir breaks the API in file.
func check(dir, file string) error {
	stored, err := txtar.ParseFile(file)
	if err != nil {
		return err
	}
	changes, err := compare(dir, stored)
	if err != nil {
		return fmt.Errorf("comparing with %s: %w", file, err)
	}
	if breaks := slices.DeleteFunc(changes, func(c apidiff.Change) bool { return c.Compatible }); len(breaks) > 0 {
		return fmt.Errorf("these changes break the released API in %s; keep the old declarations and add new ones:\n%s", file, list(breaks))
	}
	return nil
}

// write stores the API of the module in dir, once it has read it back and found no difference.
func write(dir, file string) error {
	current, _, err := load(dir, nil)
	if err != nil {
		return err
	}
	stored := &txtar.Archive{Comment: []byte("The exported API of the last release. Written by `make release-api`; do not edit.\n\n")}
	for _, pkg := range current.Packages {
		source, err := declarations(pkg)
		if err != nil {
			return fmt.Errorf("writing the declarations of %s: %w", pkg.Path(), err)
		}
		stored.Files = append(stored.Files, txtar.File{Name: pkg.Path(), Data: source})
	}
	changes, err := compare(dir, stored)
	if err != nil {
		return fmt.Errorf("reading the declarations back: %w", err)
	}
	if len(changes) > 0 {
		return fmt.Errorf("the declarations differ from the API that they were written from:\n%s", list(changes))
	}
	return os.WriteFile(file, txtar.Format(stored), 0o644)
}

func compare(dir string, stored *txtar.Archive) ([]apidiff.Change, error) {
	if len(stored.Files) == 0 {
		return nil, errors.New("it holds no package")
	}
	release, err := parseRelease(stored)
	if err != nil {
		return nil, err
	}
	current, dependencies, err := load(dir, release.dependencies())
	if err != nil {
		return nil, err
	}
	released, err := release.typeCheck(dependencies)
	if err != nil {
		return nil, err
	}
	return apidiff.ModuleChanges(&apidiff.Module{Path: current.Path, Packages: released}, current).Changes, nil
}

func list(changes []apidiff.Change) string {
	var lines []string
	for _, change := range changes {
		lines = append(lines, "  "+change.Message)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
