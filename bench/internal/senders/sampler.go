package senders

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

// surelyHeld is how many requests of a kind are all held in each phase. The n-th is then held with a chance of
// surelyHeld/n, which covers the whole phase with about 30 holds for 100 requests, and 65 for 10,000.
const surelyHeld = 8

// sparseWeight is how many requests a hold stands for at least, in a trial whose findings count.
const sparseWeight = 4

// Sampler picks the requests to hold, and keeps what their profiles show. It is safe for concurrent use.
type Sampler struct {
	mu     sync.Mutex
	random *rand.Rand
	sparse bool
	phase  int
	// counts covers the phase, and listed the process.
	counts map[Kind]int
	listed map[Kind]bool
	stacks map[string]int
	record Record
}

// NewSampler returns a Sampler for a trial's start-up. A sparse one leaves most requests alone.
func NewSampler(seed uint64, sparse bool) *Sampler {
	return &Sampler{random: rand.New(rand.NewPCG(seed, 0)), sparse: sparse, phase: -1, counts: map[Kind]int{}, listed: map[Kind]bool{}, stacks: map[string]int{}}
}

// NextPhase says that further requests count for the next phase.
func (s *Sampler) NextPhase() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase++
	clear(s.counts)
}

// NextProcess says that further requests come from a new process.
func (s *Sampler) NextProcess() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.listed)
}

// Pick must be told of every request. It reports whether to hold this one.
func (s *Sampler) Pick(r history.Request) (Hold, bool) {
	// Libraries send these by themselves. With 499, the sender has left.
	if slices.Contains([]string{"discovery", "other", "leases", "events"}, r.Resource) || r.Status == 499 {
		return Hold{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	h := Hold{Kind: Kind{r.Verb, r.Group, r.Resource, r.Subresource}, Status: r.Status, Injected: r.Injected, Changed: r.Changed, Phase: s.phase}
	if r.Verb == "list" || r.Verb == "watch" {
		h.First, s.listed[h.resource()] = !s.listed[h.resource()], true
	}
	s.counts[h.Kind]++
	h.Weight = max(1, float64(s.counts[h.Kind])/surelyHeld)
	if s.sparse && !h.First {
		h.Weight = max(h.Weight, sparseWeight)
	}
	return h, s.random.Float64()*h.Weight < 1
}

func (k Kind) resource() Kind { return Kind{Group: k.Group, Resource: k.Resource} }

// Add keeps a hold, with the goroutine profile that was taken during it.
func (s *Sampler) Add(h Hold, goroutines *profiles.Profile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stack := range goroutines.Stacks {
		if !stack.AwaitsReply() && !stack.AwaitsCache() {
			continue
		}
		key := fmt.Sprint(lists.Map(stack.Frames, func(f *profiles.Frame) profiles.Frame { return *f }))
		if _, known := s.stacks[key]; !known {
			s.stacks[key], s.record.Stacks = len(s.record.Stacks), append(s.record.Stacks, stack.Frames)
		}
		h.Waiting = append(h.Waiting, s.stacks[key])
	}
	s.record.Holds = append(s.record.Holds, h)
}

// Record returns the holds so far.
func (s *Sampler) Record(source Source) Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := s.record
	record.Statements = source.statements(record.Stacks)
	return record
}
