package senders

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

// Trace is who sent a sample of one trial's requests. The zero Trace knows no line.
type Trace struct {
	// Releases are when the holds ended, on the history's clock.
	Releases []time.Duration

	trial  result.Trial
	origin time.Duration
	// samples are the holds whose sender is known.
	samples    []sample
	starters   map[Kind]chain
	statements map[string]Statement
}

// chain is the subject's own calls that led to a request, innermost first. It is empty for a library's request.
type chain []profiles.Frame

type sample struct {
	Hold
	sender chain
}

// Read reads a trial's record, as plain JSON.
func Read(data []byte, t result.Trial, module string) (*Trace, error) {
	var record Record
	if err := json.Unmarshal(data, &record); err != nil {
		return nil, err
	}
	trace := &Trace{trial: t, origin: record.Origin, starters: map[Kind]chain{}, statements: record.Statements}
	for _, h := range record.Holds {
		trace.Releases = append(trace.Releases, h.At+h.Took)
		var senders, starters []profiles.Stack
		for _, i := range h.Waiting {
			if i < 0 || i >= len(record.Stacks) || slices.Contains(record.Stacks[i], nil) {
				return nil, fmt.Errorf("it has no stack %d", i)
			}
			s := profiles.Stack{Frames: record.Stacks[i]}
			if s.AwaitsCache() {
				starters = append(starters, s)
			}
			if s.AwaitsReply() && s.MaySend(h.Verb) {
				senders = append(senders, s)
			}
		}
		sender, known := commonChain(senders, module)
		if !known || h.Weight < 1 {
			continue
		}
		if !slices.ContainsFunc(senders, func(s profiles.Stack) bool { return !s.FillsCache() }) {
			// After the first reply the cache may be full, and its starter waiting for another.
			if starter, known := commonChain(starters, module); known && h.First && trace.starters[h.resource()] == nil {
				trace.starters[h.resource()] = starter
			}
			sender = trace.starters[h.resource()]
		}
		trace.samples = append(trace.samples, sample{h, sender})
	}
	return trace, nil
}

// commonChain returns the chain of some stacks, if they all have the same.
func commonChain(stacks []profiles.Stack, module string) (chain, bool) {
	if len(stacks) == 0 {
		return nil, false
	}
	first := stacks[0].OwnFrames(module)
	return first, !slices.ContainsFunc(stacks[1:], func(s profiles.Stack) bool { return !slices.Equal(s.OwnFrames(module), first) })
}

// Starter returns the line whose read started the cache of a resource, or "".
func (t *Trace) Starter(isResource func(Kind) bool) string {
	var lines []string
	for resource, starter := range t.starters {
		if isResource(resource) {
			lines = append(lines, t.line(starter))
		}
	}
	return joinLines(lines)
}

// line picks a chain's innermost line, but passes over the helpers that several lines call.
func (t *Trace) line(c chain) string {
	for i, f := range c {
		shared := i+1 < len(c) && slices.ContainsFunc(t.samples, func(s sample) bool {
			j := slices.Index(s.sender, f)
			return j >= 0 && j+1 < len(s.sender) && s.sender[j+1] != c[i+1]
		})
		if !shared {
			return lineOf(f)
		}
	}
	return ""
}

// Unchanged reports whether the request was a write that changed nothing.
func (h Hold) Unchanged() bool {
	return (h.Verb == "update" || h.Verb == "patch") && h.Status == http.StatusOK && !h.Changed
}

// Conflict reports whether the apiserver answered with a conflict.
func (h Hold) Conflict() bool { return h.Status == http.StatusConflict && !h.Injected }

func kindOf(q result.Requests) Kind {
	if q.Group == result.CoreGroup {
		q.Group = ""
	}
	return Kind{q.Verb, q.Group, q.Resource, q.Subresource}
}

// Requests returns the kind as a trial counts it, with no count.
func (k Kind) Requests() result.Requests {
	return result.Requests{Verb: k.Verb, Group: cmp.Or(k.Group, result.CoreGroup), Resource: k.Resource, Subresource: k.Subresource}
}
