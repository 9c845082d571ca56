package detect

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"sort"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// housekeeping is true of the resources that libraries write by themselves.
func housekeeping(resource string) bool { return resource == "leases" || resource == "events" }

// resourceName is as kubectl writes it, such as "deployments.apps".
func resourceName(group, resource string) string {
	if group == "" || group == result.CoreGroup {
		return resource
	}
	return resource + "." + group
}

// writeName is as in "update deployments.apps/status".
func writeName(q result.Requests) string {
	return q.Verb + " " + path.Join(resourceName(q.Group, q.Resource), q.Subresource)
}

func unchangedWrites(t Trial) []Found {
	return wastedWrites(t, result.FindingUnchangedWrites, threshold{count: 20, share: 0.4}, func(q result.Requests) int64 { return q.Unchanged })
}

func conflicts(t Trial) []Found {
	least := threshold{count: 20, share: 0.3}
	found := wastedWrites(t, result.FindingConflicts, least, func(q result.Requests) int64 {
		if q.Status == http.StatusConflict {
			return q.Count
		}
		return 0
	})
	if len(t.Releases) > 0 && t.Traffic != nil {
		for i, f := range found {
			found[i].Weak = f.Weak || t.undelayedConflicts(f.About) < least.share
		}
	}
	return found
}

// undelayedConflicts is the share of conflicts in a kind of write, without the two requests that follow each hold.
// A hold may have come between their read and them.
func (t Trial) undelayedConflicts(about string) float64 {
	requests := slices.SortedStableFunc(slices.Values(t.Traffic.requests), func(a, b request) int { return cmp.Compare(a.sent, b.sent) })
	delayed := map[int]bool{}
	for _, at := range t.Releases {
		next := sort.Search(len(requests), func(i int) bool { return requests[i].sent >= at })
		delayed[next], delayed[next+1] = true, true
	}
	var conflicts, all float64
	for i, r := range requests {
		if delayed[i] || r.Injected || writeName(result.Requests{Verb: r.Verb, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource}) != about {
			continue
		}
		if all++; r.Status == http.StatusConflict {
			conflicts++
		}
	}
	return conflicts / max(1, all)
}

// wastedWrites gives a finding for each kind of write of which enough were wasted, with the phase that has most.
func wastedWrites(t Trial, kind result.FindingKind, least threshold, wasted func(result.Requests) int64) []Found {
	findings, most := map[string]result.SideFinding{}, map[string]int64{}
	for _, p := range t.Record.Phases {
		for _, q := range measure.Counted(p) {
			if !q.Writes() || q.Injected || housekeeping(q.Resource) {
				continue
			}
			about := writeName(q)
			f := findings[about]
			f.Kind, f.About, f.Advisory = kind, about, true
			f.Count, f.Of = f.Count+float64(wasted(q)), f.Of+float64(q.Count)
			if wasted(q) > most[about] {
				f.Phase, most[about] = p.Name, wasted(q)
			}
			findings[about] = f
		}
	}
	found := lists.Map(slices.Sorted(maps.Keys(findings)), func(about string) []Found { return least.apply(findings[about]) })
	return slices.Concat(found...)
}
