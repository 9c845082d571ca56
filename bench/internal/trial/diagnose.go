package trial

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reconbench/reconbench/bench/internal/process"
	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/wording"
)

const logFollows = ". The end of its log:\n"

// refusals are the verbs and resources that the subject's roles have forbidden so far.
type refusals struct {
	mu       sync.Mutex
	requests []result.Obstacle
}

func (f *refusals) add(r history.Request) {
	if r.Forbidden == "" {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if o := (result.Obstacle{Verb: r.Forbidden, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource}); !slices.Contains(f.requests, o) {
		f.requests = append(f.requests, o)
	}
}

func (f *refusals) all() []result.Obstacle {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.requests)
}

// diagnose returns the error for a subject that died or never got ready, with what it is known to lack.
func (t *trial) diagnose(s *subject, what string) error {
	log := t.redactor.log(t.log.Bytes())
	if refused := t.refusals.all(); len(refused) > 0 {
		what += ". Its roles forbid it to " + wording.Requests(refused)
	}
	if missing := symptom.Missing(log, s.Env); missing != "" {
		what += ". " + missing
	}
	if closed := t.closedPorts(); closed != "" {
		what += ". " + closed
	}
	if t.Sandbox.Kind != sandbox.Namespaces && symptom.NeedsPod(log) {
		what += ". It has no user namespaces here, and so lacks the files that its Pod would have: see docs/sandbox.md"
	}
	if len(bytes.TrimSpace(log)) == 0 {
		return fmt.Errorf("%s, and logged nothing", what)
	}
	return errors.New(what + logFollows + process.End(log))
}
