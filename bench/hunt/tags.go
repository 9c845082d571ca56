package hunt

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// A tag goes before the names of a member's objects, and so shows in what the subject makes for them. It has a vowel,
// which no generated name has. Stories, and what is learned of them, have anyTag.
const anyTag = "zo00-"

var tagged = regexp.MustCompile(`zo\d\d-`)

func tagOf(number int) string { return fmt.Sprintf("zo%02d-", number+1) }

// retag puts a member's tag, or none, in place of anyTag.
func retag(text, tag string) string { return strings.ReplaceAll(text, anyTag, tag) }

func retagExpectation(e history.Expectation, tag string) history.Expectation {
	e.Name, e.Field, e.Value = retag(e.Name, tag), retag(e.Field, tag), retag(e.Value, tag)
	return e
}

// owners has the tag of each name that lacks one, but whose object holds one, as in a label or an owner reference.
type owners map[string]string

func ownersOf(events []history.Event) owners {
	o := owners{}
	for _, e := range events {
		if c := e.Change; c != nil && o.ofName(c.Name) == "" {
			o[c.Name] = tagged.FindString(fmt.Sprint(c.Object))
		}
	}
	return o
}

func (o owners) ofName(name string) string { return cmp.Or(tagged.FindString(name), o[name]) }

// of is empty for an event that concerns every member.
func (o owners) of(e history.Event, h *history.Header) string {
	switch {
	case e.Change != nil:
		return o.ofName(e.Change.Name)
	case e.Request != nil:
		return cmp.Or(o.ofName(e.Request.Name), tagged.FindString(e.Request.LabelSelector))
	case e.Operation != nil:
		return tagged.FindString(h.Objects[e.Operation.Object].Name)
	case e.Sent != nil:
		return tagged.FindString(h.Objects[e.Sent.Object].Name)
	}
	return tagged.FindString(e.Fault)
}

// commonWrite describes a write of some clean runs that belongs to no one member, or is empty. Its object is nobody's,
// or has the same name under other tags, so that members would fight over it.
func (c company) commonWrite(runs []*observation) string {
	written := map[string]int{}
	setUp := 0 // Those phases may make what all the members need.
	for _, m := range c.members {
		if m.steps[0].setUp {
			setUp = max(setUp, c.start(m)+1)
		}
	}
	for run, o := range runs {
		owners := ownersOf(o.history)
		for _, p := range o.phases[min(setUp, len(o.phases)):] {
			for _, q := range p.writes {
				earlier, seen := written[q.Name]
				if written[q.Name] = run; owners.of(history.Event{Request: &q}, nil) == "" || seen && earlier != run && q.Name != "" {
					return describeRequest(q)
				}
			}
		}
	}
	return ""
}

// split returns what each member's own trial would have shown, with a tag in place of the member's.
func (c company) split(whole *observation, tag string) []*observation {
	owners := ownersOf(whole.history)
	of := lists.Map(whole.history, func(e history.Event) string { return owners.of(e, whole.history[0].Header) })
	return lists.Map(c.members, func(m member) *observation {
		p := part{script: m.script(), start: c.start(m), from: m.tag, to: tag}
		own, _ := read(func(yield func(history.Event, error) bool) { // No event is an error.
			for i, e := range whole.history {
				if of[i] == "" || of[i] == m.tag {
					for _, e := range p.take(e) {
						if !yield(e, nil) {
							return
						}
					}
				}
			}
		}, p.record(whole.trial))
		own.limited, own.history = whole.limited, nil
		own.errors = lists.Map(whole.errors, func(text string) string { return tagged.ReplaceAllString(text, "") })
		// Alone, it would have ended at the first checkpoint that waited in vain.
		for i := 0; i < len(own.trial.Phases); i++ {
			if wrong := m.wrongState(0, own.trial.Phases[i].Violations, own.phases[i].unmet, false); len(wrong.Signs) > 0 {
				own.trial.Phases = own.trial.Phases[:i+1]
			}
		}
		return own
	})
}

// part turns a member's events into those of a trial of its script, which begins at the phase start.
type part struct {
	script   workloads.Script
	start    int
	from, to string
	// phases counts those that have begun, and places has the new place of each of the plan's objects.
	phases int
	places []int
}

func (p *part) rename(text string) string { return strings.ReplaceAll(text, p.from, p.to) }

func (p *part) isOwn(text string) bool { return cmp.Or(tagged.FindString(text), p.from) == p.from }

// record keeps the violations of written rules. Those of expectations follow from the history.
func (p *part) record(t result.Trial) result.Trial {
	t.Phases = slices.Clone(lists.First(t.Phases[min(p.start, len(t.Phases)):], len(p.script)))
	for i, phase := range t.Phases {
		t.Phases[i].Violations, t.Phases[i].Outstanding = nil, unsettled(phase)
		for _, v := range phase.Violations {
			if v.Rule != "" && p.isOwn(v.Object) {
				v.Object, v.Expected, v.Found = p.rename(v.Object), p.rename(v.Expected), p.rename(v.Found)
				t.Phases[i].Violations = append(t.Phases[i].Violations, v)
			}
		}
	}
	return t
}

func (p *part) take(e history.Event) []history.Event {
	if e.Phase != "" {
		p.phases++
	}
	switch own := p.phases - 1 - p.start; {
	case own >= len(p.script), e.Expect != nil, own < 0 && (e.Phase != "" || e.Checkpoint != nil):
		return nil
	case e.Phase != "":
		events := []history.Event{e}
		for _, entry := range p.script[own].Entries {
			if entry.Expect != nil {
				events = append(events, history.Event{At: e.At, Expect: entry.Expect})
			}
		}
		return events
	case e.Header != nil:
		all := e.Header.Objects
		e.Header = new(*e.Header)
		e.Header.Objects = nil
		for _, o := range all {
			if p.places = append(p.places, len(e.Header.Objects)); p.isOwn(o.Name) {
				o.Name = p.rename(o.Name)
				e.Header.Objects = append(e.Header.Objects, o)
			}
		}
	case e.Operation != nil:
		e.Operation = new(*e.Operation)
		e.Operation.Object = p.places[e.Operation.Object]
	case e.Sent != nil:
		e.Sent = new(*e.Sent)
		e.Sent.Object, e.Sent.Refused = p.places[e.Sent.Object], p.rename(e.Sent.Refused)
	case e.Request != nil:
		e.Request = new(*e.Request)
		e.Request.Name = p.rename(e.Request.Name)
	case e.Change != nil:
		e.Change = new(*e.Change)
		e.Change.Name, e.Change.Object = p.rename(e.Change.Name), p.renameAll(map[string]any(e.Change.Object)).(map[string]any)
	}
	return []history.Event{e}
}

func (p *part) renameAll(value any) any {
	switch v := value.(type) {
	case string:
		return p.rename(v)
	case []any:
		return lists.Map(v, p.renameAll)
	case map[string]any:
		entries := make(map[string]any, len(v))
		for key, item := range v {
			entries[p.rename(key)] = p.renameAll(item)
		}
		return entries
	}
	return value
}
