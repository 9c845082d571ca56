package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
	"github.com/reconbench/reconbench/internal/lists"
)

var (
	namesManager = words(`manager|operator|controllers?`)
	namesHelper  = words(`kubectl|plugins?|cli|tools?|webhooks?|agent`)
)

// isHelper goes by a program's name, whose last word says what it is: an agent-controller is a controller.
func isHelper(name string) bool {
	last := name[strings.LastIndexAny(name, "-_")+1:]
	return namesHelper.MatchString(name) && (!namesManager.MatchString(last) || strings.HasPrefix(name, "kubectl"))
}

// findProgram takes the main package that runs controllers: in the project that init was run in, or else in the repository.
func (p *Project) findProgram() error {
	r := p.repo
	if p.options.Main != "" {
		dir, err := r.locate("--main", p.options.Main)
		if err != nil {
			return err
		}
		if path.Ext(dir) == ".go" {
			dir = path.Dir(dir)
		}
		if within(dir, "..") {
			return fmt.Errorf("--main %s is outside the repository %s", p.options.Main, r.root)
		}
		p.program, err = r.source.Program(dir)
		return err
	}
	scope := r.projectOf(r.start)
	programs, err := r.programs(scope)
	if err == nil && scope != "." && (len(programs) == 0 || programs[0].Style == source.NoController && !r.isOperator(scope)) {
		scope = "."
		programs, err = r.programs(scope)
	}
	if err != nil {
		return err
	}
	if len(programs) == 0 {
		return fmt.Errorf("found no Go main package in %s: run init in an operator's repository; for any other program, write a subject file", r.root)
	}
	p.program = programs[0]
	rivals := lists.Filter(programs[1:], func(other *source.Program) bool {
		return other.Style != source.NoController || p.program.Style == source.NoController
	})
	others := lists.Map(rivals, func(other *source.Program) string { return r.typed(other.Dir) })
	p.noteGuess("the main package", r.typed(p.program.Dir), others, "--main")
	return nil
}

// programs returns the main packages in a folder, likeliest first.
func (r *repository) programs(scope string) ([]*source.Program, error) {
	var all []*source.Program
	var mistakes error
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(r.goDirs))) {
		if !within(dir, scope) || !r.source.IsMain(dir) {
			continue
		}
		program, err := r.source.Program(dir)
		if err == nil {
			all = append(all, program)
		} else if unlikeliness(scope, dir) < exampleScore {
			mistakes = errors.Join(mistakes, err)
		}
	}
	slices.SortFunc(all, func(a, b *source.Program) int {
		relA, relB := relative(scope, a.Dir), relative(scope, b.Dir)
		return cmp.Or(
			preferring(a.Style != source.NoController, b.Style != source.NoController),
			preferring(within(a.Dir, r.start), within(b.Dir, r.start)),
			cmp.Compare(unlikeliness(scope, a.Dir), unlikeliness(scope, b.Dir)),
			preferring(!isHelper(path.Base(relA)), !isHelper(path.Base(relB))),
			cmp.Compare(b.Style, a.Style),
			preferring(a.Names["Complete"], b.Names["Complete"]), // the last call of controller-runtime's builder
			preferring(namesManager.MatchString(relA), namesManager.MatchString(relB)),
			cmp.Compare(strings.Count(relA, "/"), strings.Count(relB, "/")),
			cmp.Compare(a.Dir, b.Dir))
	})
	if len(all) == 0 || all[0].Style == source.NoController {
		return all, mistakes // The operator may be the one with the mistake.
	}
	return all, nil
}
