package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/gobuild"
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/lists"
)

// ErrBuild is wrapped by the error for a side that could not be built, or whose program does not exist.
var ErrBuild = errors.New("has no program to run")

func errBuild(side string, cause error) error {
	return fmt.Errorf("the side %s %w: %w", side, ErrBuild, cause)
}

// built returns the subject with Bin set to its program. What it builds goes under scratch, or under its revision.
func (s Subject) built(ctx context.Context, scratch, controllerManager string, log io.Writer) (_ Subject, err error) {
	if len(s.Processes) > 0 {
		s.Processes, err = lists.TryMap(s.programs(), func(p Subject) (Subject, error) { return p.built(ctx, scratch, controllerManager, log) })
		return s, err
	}
	if s.Dir != "" {
		if s.Dir, err = disk.Real(s.Dir); err != nil {
			return s, err
		}
	}
	if !s.IsBuilt() {
		return s.located(controllerManager)
	}
	add := gobuild.Additions{Pprof: s.Package != "" && !s.uses("Pprof") && s.Pprof.URL == "", Coverage: s.covered}
	if add.Pprof {
		env := map[string]string{gobuild.PprofVariable: "{{.PprofAddr}}"}
		maps.Copy(env, s.Env)
		s.Env = env
	}
	// A module that is read where it is may have changed since the last run.
	if s.Revision != nil && len(s.Revision.gaps.Modules) == 0 {
		scratch = s.Revision.dir
	}
	s.Bin = filepath.Join(scratch, "bin-"+s.site().Key(ctx, slices.Concat([]string{s.Dir, s.Package, fmt.Sprint(add)}, s.Build)...))
	switch exists := disk.Exists(s.Bin); {
	case !exists && s.covered:
		fmt.Fprintf(log, "building %s with coverage\n", s.Name)
		return s, s.build(ctx, add)
	case !exists:
		fmt.Fprintf(log, "building %s\n", s.Name)
		err = s.build(ctx, add)
	case !s.covered:
		fmt.Fprintf(log, "%s is built already\n", s.Name)
	}
	if s.Revision == nil || s.covered {
		return s, err
	}
	var inputs []string
	if s.Package != "" {
		inputs = s.site().Inputs(ctx, s.Package)
	}
	for _, difference := range s.Revision.differences(ctx, inputs, err != nil) {
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, difference)
		} else {
			_, _ = fmt.Fprintf(log, "Warning for %s: %s\n", s.Name, difference)
		}
	}
	return s, err
}

func (s Subject) site() gobuild.Site {
	if s.Revision == nil {
		return gobuild.Site{Dir: s.Dir}
	}
	return gobuild.Site{Dir: s.Dir, GoWork: s.Revision.goWork}
}

// build writes Bin in one step, so that an interrupted or racing build leaves no half in the cache.
func (s Subject) build(ctx context.Context, add gobuild.Additions) error {
	partial, err := tempdir.New(filepath.Dir(s.Bin), "build")
	if err != nil {
		return err
	}
	defer func() { _ = partial.Remove() }()
	bin := filepath.Join(partial.Path, "bin")
	site := s.site()
	site.Scratch = partial.Path
	t := buildTemplates(bin)
	switch command := lists.Map(s.Build, t.expand); {
	case t.err != nil:
		err = t.err
	case s.Package != "":
		err = site.Package(ctx, s.Package, bin, add)
	default:
		_, err = site.Output(ctx, command...)
	}
	if err != nil {
		return fmt.Errorf("its build failed: %w", err)
	}
	if !disk.Exists(bin) {
		return errors.New("its build command wrote nothing to {{.Bin}}")
	}
	return os.Rename(bin, s.Bin)
}

// source has no folder for a ready program, which may be of another version than the files around it.
func (s Subject) source(module string) senders.Source {
	switch s = s.programs()[0]; {
	case !s.IsBuilt():
		return senders.Source{Module: module}
	case filepath.IsAbs(s.Package):
		return senders.FindSource(module, s.Package)
	}
	return senders.FindSource(module, filepath.Join(s.Dir, s.Package))
}

// CheckProgram reports a ready program that is not there, as a run would when it begins.
func (s Subject) CheckProgram() error {
	for _, p := range s.programs() {
		if p.IsBuilt() || len(p.Run) == 0 || p.uses("ControllerManager") {
			continue
		}
		if _, err := p.located(""); err != nil {
			return errBuild(s.Name, err)
		}
	}
	return nil
}

// located finds a ready program, so that a wrong path is reported before any cluster starts.
func (s Subject) located(controllerManager string) (Subject, error) {
	var err error
	if s.Bin != "" {
		if s.Bin, err = s.lookPath(s.Bin); err != nil {
			return s, err
		}
	}
	t := templatesFor(s.Bin, trial.Place{ControllerManager: controllerManager})
	program, err := s.lookPath(t.expand(s.Run[0]))
	if err = cmp.Or(t.err, err); err == nil && s.Bin == "" {
		s.Bin, s.Run = program, slices.Concat([]string{"{{.Bin}}"}, s.Run[1:])
	}
	return s, err
}

// lookPath gives a path that holds in any folder, since the subject may run in an empty one.
func (s Subject) lookPath(program string) (path string, err error) {
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		if program, err = filepath.Abs(filepath.Join(s.Dir, program)); err != nil {
			return "", err
		}
	}
	return exec.LookPath(program)
}
