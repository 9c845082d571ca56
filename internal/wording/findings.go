package wording

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

func (s summary) finding(f result.SideFinding) result.SideFinding {
	side := slices.Index(s.Sides, f.Side)
	if f.Evidence != "" || side < 0 {
		return f
	}
	trials := max(s.Trials[side], f.Trials)
	when := ", in " + share(f.Trials, trials, "trial")
	if trials == 1 || f.Advisory && f.Trials == trials {
		when = ""
	}
	switch {
	case f.Request != nil:
		return forbidden(f, trials)
	case f.Unused != nil:
		f.Evidence, f.Remedy = unused(f)
	case f.Runaway != nil:
		f.Evidence, f.Remedy = runaway(f)
	case f.Kind == result.FindingHotLoop, f.Kind == result.FindingPolling:
		f.Evidence, f.Remedy = steadyWork(f, when)
	case f.Kind == result.FindingReconcileErrors:
		f.Evidence, f.Remedy = failures(f, when)
	case f.Blocker != nil:
		f.Evidence, f.Remedy = blocked(*f.Blocker, when)
	case f.Kind == result.FindingNotExercised:
		f.Evidence, f.Remedy = idleness(f, when)
	case f.Kind == result.FindingUnchangedWrites, f.Kind == result.FindingConflicts:
		f.Evidence, f.Remedy = wastedWrites(f, when)
	case f.Kind == result.FindingUnfilteredCache:
		f.Evidence, f.Remedy = cache(f)
	case f.Kind == result.FindingThrottled:
		f.Evidence = fmt.Sprintf("Its client's own limit of %s requests a second held up %s of them for %s, longest at %s%s.",
			prose.Number(f.Requests), prose.Number(f.Count), prose.Format(f.Seconds, result.Seconds), f.Phase, when)
		f.Remedy = "Raise QPS and Burst in its rest.Config, or set QPS to -1 and leave the limit to the apiserver."
	case f.Kind == result.FindingBroken:
		f.Evidence = fmt.Sprintf("%s. That is so for %s%s.", Capitalized(f.Defect), prose.Count(f.Objects, "object"), when)
		f.Remedy = "Look at that child with its siblings, as the operator makes them."
	case f.Kind == result.FindingLeak:
		f.Evidence, f.Remedy = s.leak(f)
	}
	f.Evidence += sentFrom(f)
	return f
}

// WorstFirst puts faults before advice, what never stops before what is paid once, and then the largest of a kind first.
func WorstFirst(findings []result.SideFinding) []result.SideFinding {
	order := []result.FindingKind{
		result.FindingNotExercised, result.FindingHotLoop, result.FindingReconcileErrors, result.FindingLeak, result.FindingRBAC,
		result.FindingBroken, result.FindingThrottled, result.FindingPolling, result.FindingUnchangedWrites, result.FindingConflicts, result.FindingUnfilteredCache,
	}
	rank := func(f result.SideFinding) int {
		switch {
		case f.Unused != nil:
			return 2 * len(order)
		case f.Advisory:
			return len(order) + slices.Index(order, f.Kind)
		}
		return slices.Index(order, f.Kind)
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b result.SideFinding) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Count, a.Count))
	})
}

// sentFrom is a sentence with a space before it, or empty.
func sentFrom(f result.SideFinding) string {
	switch {
	case f.Line == "":
		return ""
	case f.Kind == result.FindingUnfilteredCache:
		return " That use is at " + f.Line + "."
	case f.Field != "":
		return " The write is at " + f.Line + "."
	}
	return " The requests come from " + f.Line + "."
}

func steadyWork(f result.SideFinding, when string) (evidence, remedy string) {
	where := fmt.Sprintf("for %s at %s%s.", prose.Count(f.Objects, "object"), f.Phase, when)
	rates := func(scale float64) string {
		if f.Reconciles == 0 {
			return prose.Number(scale*f.Requests) + " requests"
		}
		return prose.Number(scale*f.Reconciles) + " reconciles and " + prose.Number(scale*f.Requests) + " requests"
	}
	switch {
	case f.Kind == result.FindingPolling && f.Objects > 0:
		return "It polls: " + rates(60/float64(f.Objects)) + " an object a minute, " + where, "If it waits for an object of the cluster, watch that instead."
	case f.Kind == result.FindingPolling:
		return "It polls: " + rates(60) + " a minute, " + where, "If it waits for an object of the cluster, watch that instead."
	case f.Rollouts > 0:
		return "It is in a hot loop that rewrites " + f.Field + ": " + prose.Count(f.Rollouts, "rollout") + " with nothing changed, " + where,
			"Each one restarts Pods. Build the same template every time: sort what comes from a map, and leave out the time."
	case f.Field == "":
		return "It is in a hot loop: " + rates(1) + " a second " + where, "Requeue after a longer time, or wait for an event."
	}
	return "It is in a hot loop that rewrites " + f.Field + ": " + rates(1) + " a second " + where,
		"Each write wakes it again. Write the field only when its meaning changes."
}

func runaway(f result.SideFinding) (evidence, remedy string) {
	what, changes := "", " changes that made no progress"
	remedy = "Each write wakes it again. Write the field only when its meaning changes."
	if kind := f.Runaway.Created; kind != "" {
		what, changes, remedy = " that creates one "+kind+" after another", " new objects", "Give the object a fixed name, or look for it before creating it."
	} else if f.Field != "" {
		what = " that rewrites " + f.Field
	}
	return fmt.Sprintf("It is in a hot loop%s. To spare the machine, the trial was ended at %s, after %s%s. That left %s without figures.",
		what, cmp.Or(f.Phase, "start-up"), prose.Number(float64(f.Runaway.Changes)), changes, prose.Count(f.Trials, "trial")), remedy
}

func failures(f result.SideFinding, when string) (evidence, remedy string) {
	evidence = fmt.Sprintf("Its reconciles fail, %s of them%s.", quantity.Share(f.Share), when)
	if f.Advisory {
		evidence = fmt.Sprintf("%s of its %s reconciles fail, conflicts apart, most at %s%s.", prose.Number(f.Count), prose.Number(f.Of), f.Phase, when)
	}
	switch {
	case len(f.Errors) == 0:
		return evidence, "Its log may say why."
	case f.Advisory:
		return evidence + commonest(f.Errors), "Each is logged and retried. If a wait or a deleted object is to be expected, return no error for it."
	}
	return evidence + commonest(f.Errors), "Fix that, or give it what it lacks in the subject file or the workload."
}

func commonest(errors []string) string {
	if len(errors) == 0 {
		return ""
	}
	return " The commonest error is: " + strings.Join(errors, ". Then: ") + "."
}

func idleness(f result.SideFinding, when string) (evidence, remedy string) {
	evidence = "No controller of it ran" + when
	if len(f.Watched) == 0 {
		return evidence + ", and it watches nothing." + commonest(f.Errors), "It may be waiting for leader election, or a flag may have to turn its controllers on."
	}
	return evidence + ", although it watches " + List(f.Watched) + "." + commonest(f.Errors),
		"Check that the workload's objects are of those kinds, in a namespace and with the labels that it selects."
}

func unused(f result.SideFinding) (evidence, remedy string) {
	if f.Kind == result.FindingRBAC {
		return "It made no request for these resources of its roles: " + List(f.Unused) + ".", "Add what needs them to the workload, or drop them from the roles."
	}
	return "These controllers never ran: " + List(f.Unused) + ".", "To measure them, add objects of their kinds to the workload."
}

func wastedWrites(f result.SideFinding, when string) (evidence, remedy string) {
	format := "%s of %s requests to %s %s, most at %s%s."
	what, remedy := "changed nothing", "Compare with the cached object, and write only what differs."
	switch {
	case f.Kind == result.FindingConflicts && strings.HasPrefix(f.About, "create "):
		what, remedy = "found that the object exists", "Look in the cache before a create."
	case f.Kind == result.FindingConflicts:
		what, remedy = "met a conflict", "Write an object once in a reconcile, or patch it in place of an update."
	}
	return fmt.Sprintf(format, prose.Number(f.Count), prose.Number(f.Of), f.About, what, f.Phase, when), remedy
}

func cache(f result.SideFinding) (evidence, remedy string) {
	scope := "all namespaces"
	if len(f.Namespaces) > 0 {
		scope = List(f.Namespaces)
	}
	evidence = fmt.Sprintf("It watches all %s in %s", f.About, scope)
	remedy = "Give the cache a label selector, as with cache.Options.ByObject."
	if f.Phase != "" {
		evidence += ", from a first use at " + f.Phase
		remedy = "A Get or a List through the cached client starts a cache. Use the API reader for it, or give the cache a label selector."
	}
	if f.Objects > 0 {
		evidence += fmt.Sprintf(", and so gets %s of %s in all", prose.Count(f.Objects, "foreign object"), prose.Format(f.Bytes, result.Bytes))
	}
	return evidence + ".", remedy
}

func (s summary) leak(f result.SideFinding) (evidence, remedy string) {
	if i := slices.IndexFunc(s.Leaks, func(leak result.Leak) bool { return leak.Side == f.Side && leak.Metric == f.About }); i >= 0 {
		return "It " + leaks(s.Leaks[i]), "Release what belongs to an object when the reconcile ends, or when the object is deleted."
	}
	if f.About == watches {
		return fmt.Sprintf("It leaks watches: %s are still open after the objects were deleted.", prose.Number(f.Count)), "Stop each watch, or cancel its context."
	}
	return fmt.Sprintf("It leaks series of the metric %s: %s deleted objects still have one.", f.About, prose.Number(f.Count)),
		"Delete an object's series with it, as with DeletePartialMatch."
}

func leaks(leak result.Leak) string {
	cause := mainCause(leak.Cause, leak.Growth, leak.Unit)
	if cause != "" {
		cause = " (" + cause + ")"
	}
	return fmt.Sprintf("leaks %s: %s did not return after the objects were deleted, %s an operation%s.",
		leakNames[leak.Metric], prose.Format(leak.Growth, leak.Unit), prose.Format(leak.PerOperation, leak.Unit), cause)
}

func forbidden(f result.SideFinding, trials int) result.SideFinding {
	o := *f.Request
	where := ""
	if o.Namespace != "" {
		where = ", first in the namespace " + o.Namespace
	}
	when := "in " + share(f.Trials, trials, "trial")
	if trials == 0 {
		when = "before it could finish a trial"
	}
	f.Evidence = fmt.Sprintf("Its roles forbid it to %s: %s %s%s.", Request(o), prose.Count(o.Count, "refusal"), when, where)
	switch {
	case o.Resource == "other" || o.Resource == "discovery":
		f.Remedy = "Add the path, which its log may name, to the nonResourceURLs of a ClusterRole of its own."
	case o.Verb == "escalate" || o.Verb == "bind":
		f.Remedy = "It may grant only the permissions that it holds: add those to its own roles."
	default:
		f.Remedy = fmt.Sprintf("Add the rule {apiGroups: [%q], resources: [%s], verbs: [%s]} to a role of its own that applies there.",
			o.Group, path.Join(o.Resource, o.Subresource), o.Verb)
	}
	return f
}

func blocked(b result.Blocker, when string) (evidence, remedy string) {
	evidence = "A controller of it never started" + when + ": "
	switch b.Cause {
	case result.BlockedByKind:
		return evidence + "the cluster does not serve " + b.Kind + ".", "Add that CRD under `crds`."
	case result.BlockedByRoles:
		return evidence + "its roles forbid it to " + Request(*b.Request) + ".", "Add that permission to a role of its own."
	case result.BlockedByLease:
		return evidence + "it waits for the leader's lease.", "Turn leader election off, or see that nothing else holds the lease."
	}
	return evidence + "it waits for a cache that never syncs.", "Its log may say which list or watch fails."
}
