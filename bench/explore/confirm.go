package explore

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/workloads"
)

const (
	// mostChanges is how many behaviour changes of one case are reported.
	mostChanges = 2
	// patience is how long each step of a confirming run waits for work that the subject has put off.
	patience = time.Second
)

// candidate is something that a case has shown once.
type candidate struct {
	learn.Sign
	of cases.Case
}

func (c candidate) isWrong() bool { return c.Kind != "" }

// collect keeps what has not been seen under its name. The cases with fewest edits come first, and so stand for the rest.
func (s *search) collect(tried []cases.Case, shown map[string][]learn.Sign) {
	tried = slices.Clone(tried)
	slices.SortStableFunc(tried, func(a, b cases.Case) int { return len(a.Edits) - len(b.Edits) })
	for _, c := range tried {
		for i, sign := range shown[c.Key()] {
			if level := severityOf(sign.CaseFinding); level > s.known[sign.Name] && (level >= violation || i < mostChanges) {
				s.candidates = slices.DeleteFunc(s.candidates, func(other candidate) bool { return other.Name == sign.Name })
				s.known[sign.Name], s.candidates = level, append(s.candidates, candidate{sign, c})
			}
		}
	}
}

// variants returns the cases that may show a candidate, the smallest first. The last is its own.
func (c candidate) variants() []cases.Case {
	plain := cases.Case{Sample: c.of.Sample, Edits: c.of.Edits}
	all := append(plain.Smaller(), plain)
	early := slices.Contains([]result.CaseEvent{result.EventLongName, result.EventRefuse, result.EventNamesake}, c.of.Event)
	if early || plain.IsControl() || c.of.Event != "" && slices.Contains([]result.CaseStep{"", result.StepEvent, result.StepDelete}, c.Step) {
		all = slices.Concat(all, c.of.Smaller(), []cases.Case{c.of})
	}
	return lists.Filter(all, func(variant cases.Case) bool { return variant.IsControl() == c.of.IsControl() })
}

// mayConfirm allows a first round however late, and further ones for a minute past the budget.
func (s *search) mayConfirm() bool {
	return len(s.candidates) > 0 && !s.hasFailed() && (!s.confirmed || time.Since(s.deadline) < time.Minute)
}

// confirm runs the worst candidates twice more, beside their smaller variants, and keeps the smallest that shows each.
func (s *search) confirm(ctx context.Context) error {
	slices.SortStableFunc(s.candidates, func(a, b candidate) int { return cmp.Compare(severityOf(b.CaseFinding), severityOf(a.CaseFinding)) })
	var chosen, left []candidate
	b, keys := batch{last: result.StepCreate, times: 2, wait: patience, loops: s.candidates[0].Kind == result.CaseLoop}, map[string]bool{}
	for _, c := range s.candidates {
		// A loop keeps a cluster from settling, which would spoil it for the rest.
		if len(keys) == max(s.room()/4, min(3, s.room()/3)) && !keys[c.of.Key()] || (c.Kind == result.CaseLoop) != b.loops {
			left = append(left, c)
			continue
		}
		keys[c.of.Key()], chosen, b.last = true, append(chosen, c), cases.Later(b.last, c.Step)
		for _, variant := range c.variants() {
			if !slices.ContainsFunc(b.cases, func(other cases.Case) bool { return other.Key() == variant.Key() }) {
				b.cases = append(b.cases, variant)
			}
		}
	}
	s.candidates, s.confirmed = left, true
	s.report(fmt.Sprintf("confirming %d", len(keys)))
	shown, err := s.spread(ctx, s.parts(b))
	if err != nil {
		return err
	}
	var confirmed []candidate
	for _, c := range chosen {
		// Another case may still show one that was chance.
		if smallest, found := c.smallestIn(shown); found {
			confirmed = append(confirmed, smallest)
		} else {
			delete(s.known, c.Name)
		}
	}
	return s.keep(ctx, confirmed, b.loops)
}

func (c candidate) smallestIn(shown map[string][]learn.Sign) (candidate, bool) {
	var best candidate
	for _, variant := range c.variants() {
		for _, sign := range shown[variant.Key()] {
			if sign.Name == c.Name && (best.Name == "" || severityOf(sign.CaseFinding) > severityOf(best.CaseFinding)) {
				best = candidate{sign, variant}
			}
		}
	}
	return best, best.Name != ""
}

// keep runs each case once more, alone, since cases that share a cluster can get in each other's way.
func (s *search) keep(ctx context.Context, confirmed []candidate, loops bool) error {
	stories := lists.GroupBy(confirmed, func(c candidate) string { return c.of.Key() })
	group, ctx := errgroup.WithContext(ctx)
	kept := make([][]learn.Sign, len(stories))
	for i, same := range stories {
		story, seen := same[0].of, lists.Map(same, func(c candidate) learn.Sign { return c.Sign })
		group.Go(func() error {
			shown, err := s.try(ctx, batch{cases: []cases.Case{story}, last: lastStep(seen), times: 1, wait: patience, loops: loops})
			kept[i] = alsoAlone(seen, shown[story.Key()])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, same := range stories {
		if err := s.save(same[0].of, kept[i]); err != nil {
			return err
		}
	}
	return nil
}

func lastStep(shown []learn.Sign) result.CaseStep {
	last := result.StepCreate
	for _, sign := range shown {
		last = cases.Later(last, sign.Step)
	}
	return last
}

// alsoAlone takes each expectation from the lone run, in which the objects have the names of the saved workload.
func alsoAlone(confirmed, alone []learn.Sign) (kept []learn.Sign) {
	for _, sign := range confirmed {
		if i := slices.IndexFunc(alone, func(other learn.Sign) bool { return other.Name == sign.Name }); i >= 0 {
			if sign.Expect = nil; alone[i].Step == sign.Step {
				sign.Expect = alone[i].Expect
			}
			kept = append(kept, sign)
		}
	}
	return kept
}

// save writes a workload that repeats what a case has shown.
func (s *search) save(c cases.Case, shown []learn.Sign) error {
	if len(shown) == 0 {
		return nil
	}
	s.saved = append(s.saved, c)
	name, first := path.Join(result.CasesDir, strconv.Itoa(len(s.saved)), "workload.yaml"), len(s.found.Findings)
	plan, err := s.planner.Plan([]cases.Case{c}, lastStep(shown), patience)
	if err != nil {
		return err
	}
	for _, sign := range shown {
		sign.CaseFinding.Object, sign.Input, sign.Event, sign.Workload = c.Sample.Kind.Kind, c.Input(), c.Event, name
		if c.Refused.OnRequest() {
			sign.Request = c.Refused.Verb + " " + c.Refused.Resource + "/" + c.Refused.Name
		}
		s.found.Findings = append(s.found.Findings, sign.CaseFinding)
	}
	return s.saveWorkload(name, plan, shown, "case", "Is this still so? "+wording.Case(s.found.Findings[first], s.options.SideNames(), nil))
}

// saveWorkload adds to a plan what some signs expect.
func (s *search) saveWorkload(name string, plan *workloads.Plan, shown []learn.Sign, title, question string) error {
	script := plan.Script()
	for _, sign := range shown {
		if i := slices.IndexFunc(script, func(p workloads.ScriptPhase) bool { return p.Name == string(sign.Step) }); i >= 0 && sign.Expect != nil {
			script[i].Entries = append(script[i].Entries, workloads.Entry{At: patience, Expect: sign.Expect})
		}
	}
	plan, err := plan.With(script)
	if err != nil {
		return err
	}
	plan, err = plan.Under(workloads.Heading{
		Name: title, Question: question, FailOn: []string{string(result.FailViolation), string(result.FailPanic), string(result.FailLoop)},
	})
	file := filepath.Join(s.options.Out, name)
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return plan.Save(file)
}
