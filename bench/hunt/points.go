package hunt

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
)

// maxRepeats is how many like writes of one step are points. A third status update teaches little.
const maxRepeats = 3

// point is a fault at a place in a story.
type point struct {
	kind result.FaultKind
	// from and to are the steps during which it is in force: one, or two that the subject then meets as one.
	from, to int
	// write is the one that it waits for, if any. resource is the one whose events are late.
	write    fault.Trigger
	resource string
	// rank is lower the more it promises.
	rank int
}

// atWrite is true of the faults that are over as soon as they come.
func (p point) atWrite() bool { return p.write.OnRequest() && p.kind != result.FaultLag }

// skips reports whether the subject may never see the state after the first step.
func (p point) skips() bool { return p.to > p.from }

func (p point) describe(s *story) result.HuntFault {
	f := result.HuntFault{Kind: p.kind, Operations: lists.Map(s.steps[p.from:p.to+1], step.name), Resource: p.resource}
	if w := p.write; w.OnRequest() {
		if f.Write = strings.TrimSpace(w.Verb + " " + w.Resource + " " + retag(w.Name, "")); w.Skip > 0 {
			f.Write += fmt.Sprintf(" (number %d)", w.Skip+1)
		}
	}
	return f
}

// points lists a story's. Only a step to which the subject answers with a write has any.
func (s *story) points() []point {
	if i := s.upgradeStep(); i >= 0 && i < len(s.clean) {
		return writePoints(s.clean[i].writes, i) // Other stories have the other steps.
	}
	var points []point
	for i, c := range s.clean {
		if s.steps[i].setUp {
			continue
		}
		if len(c.writes) > 0 {
			points = append(points, point{kind: result.FaultDowntime, from: i, to: i, rank: 1}, point{kind: result.FaultRelist, from: i, to: i, rank: 2})
			points = slices.Concat(points, writePoints(c.writes, i), lagPoints(c, i))
		}
		// A change to a child needs the child as the step before left it, so no fault covers both.
		if next := i + 1; next < len(s.clean) && !s.steps[next].setUp && !s.steps[next].changesChild() && len(c.writes)+len(s.clean[next].writes) > 0 {
			points = append(points, point{kind: result.FaultDowntime, from: i, to: next}, point{kind: result.FaultRelist, from: i, to: next})
			if c.rollsOut && len(c.writes) > 0 {
				points = append(points, point{kind: result.FaultNeverReady, from: i, to: next, rank: 1})
			}
		}
	}
	return points
}

// writePoints puts first what leaves work half done. A step's last write leaves none, and a status is mostly written again.
func writePoints(writes []fault.Trigger, step int) []point {
	var points []point
	for i, w := range writes {
		if w.Skip >= maxRepeats {
			continue
		}
		rank := w.Skip
		if strings.HasSuffix(w.Resource, "/status") {
			rank++
		}
		points = append(points, point{kind: result.FaultRefusal, from: step, to: step, write: w, rank: rank + 1},
			point{kind: result.FaultFailover, from: step, to: step, write: w, rank: rank + 1})
		if i == len(writes)-1 {
			rank += 2
		}
		for more, kind := range []result.FaultKind{result.FaultCrash, result.FaultError, result.FaultTimeout} {
			points = append(points, point{kind: kind, from: step, to: step, write: w, rank: rank + more*more})
		}
	}
	return points
}

// lagPoints lets the subject see the operation itself: the kind of the story's object lags from the first write on.
func lagPoints(c learned, step int) []point {
	var points []point
	for _, resource := range c.changed {
		p := point{kind: result.FaultLag, from: step, to: step, resource: resource, rank: 1}
		if resource == c.own {
			p.write = c.writes[0]
		}
		if len(c.changed) > 1 {
			points = append(points, p)
		}
	}
	return points
}

// attempt is a plan to try: a story with one fault or two.
type attempt struct {
	story  *story
	points []point
	id     string
	rank   int
	// parts are the attempts at the two points of a pair.
	parts []*attempt
	// room is how many attempts its trial may have, and class is the same for those that can share one. anchor is the
	// phase that they must have at the same time.
	room, anchor int
	class        string

	outcome result.AttemptOutcome
	detail  string
	// open counts its candidates that have no verdict yet, and reruns the times that it had to be tried again.
	open, reruns int
}

func newAttempt(s *story, points ...point) *attempt {
	a, hash := &attempt{story: s, points: points}, sha256.New()
	fmt.Fprintln(hash, s)
	for _, p := range points {
		a.rank += p.rank
		fmt.Fprintln(hash, p.from, p.describe(s))
	}
	a.id = fmt.Sprintf("%.6x", hash.Sum(nil))
	a.classify()
	return a
}

// draw is a number that depends on nothing but the plan and a seed, so that it is the same in every hunt.
func (a *attempt) draw(seed uint64) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, seed, " ", a.id))
	return binary.BigEndian.Uint64(sum[:])
}

func (a *attempt) faults() []result.HuntFault {
	return lists.Map(a.points, func(p point) result.HuntFault { return p.describe(a.story) })
}

// singles returns an attempt for each point of some kinds, in order of promise, and how many were pruned.
func singles(stories []*story, kinds []result.FaultKind, seed uint64) (attempts []*attempt, pruned int) {
	seen, alike := map[string]bool{}, map[string]int{}
	for _, s := range stories {
		for _, p := range s.points() {
			key := s.equivalence(p)
			switch {
			case !slices.Contains(kinds, p.kind):
			case seen[key]:
				pruned++
			default:
				// Each sort of point has its turn before any has a second.
				sort := fmt.Sprint(s.object.Create.Set, p.kind, p.write.Verb, p.write.Resource, p.resource, s.steps[p.from].ops[0].Verb, s.steps[p.to].ops[0].Verb, p.skips())
				p.rank += 3 * alike[sort]
				seen[key], attempts = true, append(attempts, newAttempt(s, p))
				alike[sort]++
			}
		}
	}
	return byPromise(attempts, seed), pruned
}

// numbered matches what tells apart the objects that one loop makes, as in web-0 and web-1.
var numbered = regexp.MustCompile(`-[0-9a-f]*\d[0-9a-f]*\b`)

// equivalence is the same for two points that reach the same code, as far as that shows: the subject answers their
// operations with the same sorts of write, once or in a loop, which set the same fields.
func (s *story) equivalence(p point) string {
	sortOf := func(text string) string {
		return numbered.ReplaceAllString(strings.ReplaceAll(retag(text, ""), s.object.Create.Name, ""), "")
	}
	sorts := func(texts []string) []string { return sets.List(sets.New(lists.Map(texts, sortOf)...)) }
	key := fmt.Sprintln(s.object.Create.Set, p.kind, sortOf(p.write.String()), p.resource)
	for i, c := range s.clean[p.from : p.to+1] {
		// How often a status is written depends on timing.
		writes := lists.Map(lists.Filter(c.writes, func(w fault.Trigger) bool { return w.Skip == 0 }), fault.Trigger.String)
		step := s.steps[p.from+i]
		key += fmt.Sprintln(step.ops[0].Verb, len(sorts(writes)) < len(writes), sorts(writes), sorts(c.fields))
		// A repair sets no new field, so only its operation tells what it was about.
		if step.changesChild() || len(c.fields) == 0 {
			key += sortOf(step.name())
		}
	}
	return key
}

func byPromise(attempts []*attempt, seed uint64) []*attempt {
	draws := map[*attempt]uint64{}
	for _, a := range attempts {
		draws[a] = a.draw(seed)
	}
	slices.SortFunc(attempts, func(a, b *attempt) int { return cmp.Or(a.rank-b.rank, cmp.Compare(draws[a], draws[b])) })
	return attempts
}

// pairs joins the points of a story that follow each other, and those that come at a write with one that is in force then.
func pairs(singles []*attempt, seed uint64) []*attempt {
	var attempts []*attempt
	for _, first := range singles {
		for _, second := range singles {
			if first.story == second.story && first.story.canFollow(first.points[0], second.points[0]) {
				a := newAttempt(first.story, first.points[0], second.points[0])
				a.parts, attempts = []*attempt{first, second}, append(attempts, a)
			}
		}
	}
	return byPromise(attempts, seed)
}

func (s *story) canFollow(first, second point) bool {
	switch writes := s.clean[second.from].writes; {
	case first.to != second.from:
		return first.to < second.from
	case !second.atWrite():
		return false
	case !first.atWrite():
		return true
	case first.write == second.write:
		return first.kind == result.FaultRefusal && second.kind != result.FaultRefusal // which then meets the retry
	default:
		return slices.Index(writes, first.write) < slices.Index(writes, second.write)
	}
}
