package analysis

import (
	"bytes"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/unserved"
)

var (
	// The functions in which a controller waits before it starts.
	awaitsCache = regexp.MustCompile(`client-go/tools/cache\.WaitFor(Named)?CacheSync|controller-runtime/pkg/.*\.WaitForSync`)
	awaitsLease = regexp.MustCompile(`leaderelection\.\(\*LeaderElector\)\.acquire`)
	// refusedInformer is what client-go logs when a cache, and no other caller, is refused its list.
	refusedInformer = regexp.MustCompile(`(?i)failed to list .*forbidden`)
)

// withStartup adds a finding if a controller never ran in a trial, with what kept it from starting. events is the
// trial's history, or empty.
func (a *analyzer) withStartup(found []detect.Found, t *measure.Trial, events []byte) []detect.Found {
	blocker := a.blocker(t, events, false)
	i := slices.IndexFunc(found, func(f detect.Found) bool { return f.Kind == result.FindingNotExercised })
	if i < 0 && blocker == nil && !neverReconciled(t) {
		return found
	}
	if i < 0 {
		i, found = len(found), append(found, detect.Found{SideFinding: result.SideFinding{Kind: result.FindingNotExercised, Watched: watched(t)}})
	}
	found[i].Blocker = a.blocker(t, events, true)
	return found
}

// neverReconciled is true of a subject that counts reconciles, counted none and changed nothing, whatever it read.
func neverReconciled(t *measure.Trial) bool {
	return len(t.Record.Operations) > 0 && len(t.Inventory.Controllers) > 0 && len(t.Inventory.Reconciled) == 0 &&
		!requested(t, func(q result.Requests) bool { return q.Writes() && q.Resource != "leases" && q.Resource != "events" })
}

// blocker returns what a controller waited for throughout a trial, or nil. known says that one never ran, so that
// weaker signs, and the cost of reading the history, are in order.
func (a *analyzer) blocker(t *measure.Trial, events []byte, known bool) *result.Blocker {
	waiting := a.waitsThroughout(t.Record)
	if in := t.Inventory; waiting == "" && len(in.Controllers) > 0 && len(in.Reconciled) == len(in.Controllers) {
		return nil
	}
	log, _ := a.folder.ReadCapture(t.Record, result.LogFile) // A trial without one shows nothing.
	requests := func(func(history.Event, error) bool) {}
	if known && len(events) > 0 {
		requests = history.Skim(bytes.NewReader(events), "request")
	}
	needs, _ := unserved.Needs(log, requests, true) // The detectors have reported a damaged history.
	if i := slices.IndexFunc(needs, func(n unserved.Need) bool { return n.Blocks }); i >= 0 {
		return &result.Blocker{Cause: result.BlockedByKind, Kind: needs[i].String()}
	}
	for _, o := range t.Record.Obstacles {
		cache := o.Verb == "list" && !t.Inventory.Watched[o.Resource] && (waiting == result.BlockedByCache || refusedInformer.Match(log))
		if o.Cause == result.Forbidden && (cache || known && o.Resource == "leases") {
			return &result.Blocker{Cause: result.BlockedByRoles, Request: &o}
		}
	}
	lease := func(q result.Requests) bool { return q.Resource == "leases" }
	won := func(q result.Requests) bool { return lease(q) && q.Writes() && q.Status < http.StatusBadRequest }
	switch {
	case waiting != "":
		return &result.Blocker{Cause: waiting}
	case known && requested(t, lease) && !requested(t, won):
		return &result.Blocker{Cause: result.BlockedByLease}
	}
	return nil
}

// waitsThroughout returns what a goroutine waits for at every checkpoint that has a profile, or nothing.
func (a *analyzer) waitsThroughout(t result.Trial) (cause result.BlockerCause) {
	for _, p := range t.Phases {
		if p.Goroutines == "" {
			continue
		}
		// Measuring the trial has reported a profile that cannot be read.
		data, _ := a.folder.ReadCapture(t, p.Goroutines)
		profile, err := profiles.Parse(data)
		switch {
		case err == nil && calls(profile, awaitsLease):
			cause = result.BlockedByLease
		case err == nil && calls(profile, awaitsCache):
			cause = result.BlockedByCache
		default:
			return ""
		}
	}
	return cause
}

func calls(p *profiles.Profile, function *regexp.Regexp) bool {
	return slices.ContainsFunc(p.Stacks, func(s profiles.Stack) bool {
		return slices.ContainsFunc(s.Frames, func(f *profiles.Frame) bool { return function.MatchString(f.Function) })
	})
}

func requested(t *measure.Trial, matches func(result.Requests) bool) bool {
	return slices.ContainsFunc(t.Record.Phases, func(p result.Phase) bool {
		return p.API != nil && slices.ContainsFunc(p.API.Requests, func(q result.Requests) bool { return q.Count > 0 && matches(q) })
	})
}

func watched(t *measure.Trial) []string { return slices.Sorted(maps.Keys(t.Inventory.Watched)) }
