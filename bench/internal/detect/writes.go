package detect

import (
	"maps"
	"net/http"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

func requestsOf(p result.Phase) []result.Requests {
	if p.API == nil {
		return nil
	}
	return p.API.Requests
}

// resourceName is as kubectl writes it, such as "deployments.apps".
func resourceName(group, resource string) string {
	if group == "" || group == result.CoreGroup {
		return resource
	}
	return resource + "." + group
}

func unchangedWrites(t Trial) []Found {
	return wastedWrites(t, result.FindingUnchangedWrites, threshold{count: 20, share: 0.4}, func(q result.Requests) int64 { return q.Unchanged })
}

func conflicts(t Trial) []Found {
	return wastedWrites(t, result.FindingConflicts, threshold{count: 20, share: 0.3}, func(q result.Requests) int64 {
		if q.Status == http.StatusConflict {
			return q.Count
		}
		return 0
	})
}

// wastedWrites gives a finding for each kind of write of which enough were wasted, with the phase that has most.
func wastedWrites(t Trial, kind result.FindingKind, least threshold, wasted func(result.Requests) int64) []Found {
	findings, most := map[string]result.SideFinding{}, map[string]int64{}
	for _, p := range t.Record.Phases {
		for _, q := range requestsOf(p) {
			if !q.Writes() || q.Injected || q.Resource == "leases" || q.Resource == "events" {
				continue
			}
			about := q.Verb + " " + path.Join(resourceName(q.Group, q.Resource), q.Subresource)
			f := findings[about]
			f.Kind, f.About, f.Advisory = kind, about, true
			f.Count, f.Of = f.Count+float64(wasted(q)), f.Of+float64(q.Count)
			if wasted(q) > most[about] {
				f.Phase, most[about] = p.Name, wasted(q)
			}
			findings[about] = f
		}
	}
	var found []Found
	for _, about := range slices.Sorted(maps.Keys(findings)) {
		found = append(found, least.apply(findings[about])...)
	}
	return found
}
