package detect

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/unserved"
)

// refusedInformer is what client-go logs when a cache, and no other caller, is refused its list.
var refusedInformer = regexp.MustCompile(`(?i)failed to list .*forbidden`)

// Startup finds a controller that never ran, with what kept it from starting. The log may be empty.
func (t Trial) Startup(log []byte) []Found {
	if !t.didNothing() && t.blocker(log, false) == nil {
		return nil
	}
	f := result.SideFinding{Kind: result.FindingNotExercised, Watched: sets.List(t.Inventory.Watched), Blocker: t.blocker(log, true)}
	return []Found{{SideFinding: f}}
}

// didNothing is true of a subject that counts reconciles, counted none and changed nothing, whatever it read. It is
// also true of one that, under the workload, did not reconcile and only watched.
func (t Trial) didNothing() bool {
	reconciles, _ := t.Value(measure.Reconciles, result.AllPhases)
	_, tapped := t.Value(measure.Requests, result.AllPhases)
	wrote := t.requested(func(q result.Requests) bool { return q.Writes() && !housekeeping(q.Resource) })
	asked := t.requested(func(q result.Requests) bool { return q.Verb != "watch" && q.Resource != "leases" })
	neverReconciled := len(t.Inventory.Controllers) > 0 && len(t.Inventory.Reconciled) == 0
	return len(t.Record.Operations) > 0 && (neverReconciled && !wrote || reconciles == 0 && tapped && !asked)
}

// blocker returns what a controller waited for throughout a trial, or nil. known says that one never ran, so that
// weaker signs count.
func (t Trial) blocker(log []byte, known bool) *result.Blocker {
	if in := t.Inventory; t.Awaited == "" && len(in.Controllers) > 0 && len(in.Reconciled) == len(in.Controllers) {
		return nil
	}
	requests := func(yield func(history.Event, error) bool) {
		for _, r := range cmp.Or(t.Traffic, &Traffic{}).requests {
			if !known || !yield(history.Event{Request: r.Request}, nil) {
				return
			}
		}
	}
	needs, _ := unserved.Needs(log, requests, true) // The requests come with no error.
	if i := slices.IndexFunc(needs, func(n unserved.Need) bool { return n.Blocks }); i >= 0 {
		return &result.Blocker{Cause: result.BlockedByKind, Kind: needs[i].String()}
	}
	for _, o := range t.Record.Obstacles {
		cache := o.Verb == "list" && !t.Inventory.Watched.Has(o.Resource) && (t.Awaited == result.BlockedByCache || refusedInformer.Match(log))
		if o.Cause == result.Forbidden && (cache || known && o.Resource == "leases") {
			return &result.Blocker{Cause: result.BlockedByRoles, Request: &o}
		}
	}
	lease := func(q result.Requests) bool { return q.Resource == "leases" }
	won := func(q result.Requests) bool { return lease(q) && q.Writes() && q.Status < http.StatusBadRequest }
	switch {
	case t.Awaited != "":
		return &result.Blocker{Cause: t.Awaited}
	case known && t.requested(lease) && !t.requested(won):
		return &result.Blocker{Cause: result.BlockedByLease}
	}
	return nil
}

func (t Trial) requested(matches func(result.Requests) bool) bool {
	return slices.ContainsFunc(measure.Counted(t.Record.Phases...), func(q result.Requests) bool { return q.Count > 0 && matches(q) })
}

// IdleControllers returns the controllers that reconciled in none of a side's trials, while another did.
func IdleControllers(trials []Trial) []string {
	all, busy := sets.New[string](), sets.New[string]()
	for _, t := range trials {
		if _, counted := t.Value(measure.Reconciles, result.AllPhases); !counted {
			return nil
		}
		maps.Copy(all, t.Inventory.Controllers)
		maps.Copy(busy, t.Inventory.Reconciled)
	}
	if len(busy) == 0 {
		return nil
	}
	return sets.List(all.Difference(busy))
}

// UnusedGrants returns the granted resources for which none of a side's trials has a request.
func UnusedGrants(granted []string, trials []Trial) []string {
	used := map[string]bool{}
	for _, t := range trials {
		if t.Traffic == nil {
			return nil
		}
		for _, r := range t.Traffic.requests {
			used[resourceName(r.Group, r.Resource)] = true
		}
	}
	if len(used) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(granted), func(name string) bool {
		// These serve leader election, Events and the metrics' authentication, which a trial turns off or may not reach.
		resource, _, _ := strings.Cut(name, ".")
		return used[name] || slices.Contains([]string{"leases", "events", "tokenreviews", "subjectaccessreviews"}, resource)
	})
}
