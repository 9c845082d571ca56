package reach

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/reconbench/reconbench/bench/result"
)

// Add takes a profile in the text form of `go tool covdata`.
func (p *Program) Add(text io.Reader) error {
	profiles, err := cover.ParseProfilesFromReader(text)
	if err != nil {
		return fmt.Errorf("reading a coverage profile: %w", err)
	}
	for _, profile := range profiles {
		known := p.profiles[profile.FileName]
		switch {
		case !p.own[profile.FileName]:
		case known == nil:
			p.profiles[profile.FileName] = profile
		default:
			for i := range min(len(known.Blocks), len(profile.Blocks)) {
				known.Blocks[i].Count += profile.Blocks[i].Count
			}
		}
	}
	return nil
}

// Measured is false until a profile has had a file of the program.
func (p *Program) Measured() bool { return len(p.profiles) > 0 }

// block returns the one that counts a statement's runs, or nil.
func (p *Program) block(s *Statement) *cover.ProfileBlock {
	profile := p.profiles[s.File.Name]
	if profile == nil {
		return nil
	}
	after, _ := slices.BinarySearchFunc(profile.Blocks, s, func(b cover.ProfileBlock, s *Statement) int {
		return cmp.Or(b.StartLine-s.at.Line, b.StartCol-s.at.Column, -1)
	})
	for i := after - 1; i >= 0; i-- {
		if b := &profile.Blocks[i]; cmp.Or(b.EndLine-s.at.Line, b.EndCol-s.at.Column) >= 0 {
			return b
		}
	}
	return nil
}

// Ran reports whether a statement has.
func (p *Program) Ran(s *Statement) bool {
	b := p.block(s)
	return b != nil && b.Count > 0
}

// RanAt counts a run of the statement at a file:line, and of those around it. A process that dies of a panic has no
// time to write its counters.
func (p *Program) RanAt(place string) {
	for _, s := range p.statements {
		if strings.HasSuffix("/"+s.Place(), "/"+place) {
			for ; s != nil; s = s.outer {
				if b := p.block(s); b != nil {
					b.Count = max(1, b.Count)
				}
			}
		}
	}
}

// Write gives the sum of the profiles, as `go tool cover` reads it.
func (p *Program) Write() []byte {
	text := []byte("mode: atomic\n")
	for _, name := range slices.Sorted(maps.Keys(p.profiles)) {
		for _, b := range p.profiles[name].Blocks {
			text = fmt.Appendf(text, "%s:%d.%d,%d.%d %d %d\n", name, b.StartLine, b.StartCol, b.EndLine, b.EndCol, b.NumStmt, b.Count)
		}
	}
	return text
}

// Reach counts statements as Go's own tools do, and names the functions that have most which did not run.
func (p *Program) Reach() *result.Reach {
	const largest = 10
	r := &result.Reach{}
	for _, profile := range p.profiles {
		for _, b := range profile.Blocks {
			r.Statements += b.NumStmt
			r.Reached += b.NumStmt * min(1, b.Count)
		}
	}
	for _, f := range p.functions {
		missed := slices.DeleteFunc(slices.Clone(f.statements), func(s *Statement) bool { return p.Ran(s) || s.isCase() })
		if len(missed) > 0 {
			r.Unreached = append(r.Unreached, result.Unreached{Function: f.name, Place: missed[0].Place(), Statements: len(missed)})
		}
	}
	slices.SortFunc(r.Unreached, func(a, b result.Unreached) int {
		return cmp.Or(b.Statements-a.Statements, cmp.Compare(a.Place, b.Place))
	})
	r.Unreached = r.Unreached[:min(largest, len(r.Unreached))]
	return r
}

// Frontier returns the statements that are the first not to run in their blocks, those with most behind them first.
func (p *Program) Frontier() []Target {
	var first []*Statement
	behind := map[*Statement]int{}
	for _, s := range p.statements {
		if p.Ran(s) {
			continue
		}
		for next := s.before(); next != nil && !p.Ran(next); next = s.before() {
			s = next
		}
		if behind[s]++; behind[s] == 1 {
			first = append(first, s)
		}
	}
	slices.SortStableFunc(first, func(a, b *Statement) int { return behind[b] - behind[a] })
	return p.targets(first)
}

// before is the statement that must have run for this one to.
func (s *Statement) before() *Statement {
	if s.earlier == nil || s.isCase() {
		return s.outer
	}
	return s.earlier
}
