package detect

import (
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// heavyShare is the share of the live heap from which foreign objects of any kind are worth a finding.
const heavyShare = 0.05

// numerous is true of the resources of which a real cluster has thousands, or very large ones.
func numerous(resource string) bool {
	return slices.Contains([]string{
		"pods", "secrets", "configmaps", "endpoints", "endpointslices.discovery.k8s.io", "replicasets.apps", "controllerrevisions.apps",
	}, resource)
}

// caches finds the watches with no selector that bring in foreign objects, or that opened only once there was work.
func caches(t Trial) []Found {
	if t.Traffic == nil {
		return nil
	}
	heap := 0.0
	for _, p := range t.Record.Phases {
		live, _ := t.Value(measure.LiveHeap, p.Name)
		heap = max(heap, live)
	}
	var found []Found
	unfiltered := lists.Filter(t.Traffic.requests, func(r request) bool {
		return r.Verb == "watch" && r.Status == http.StatusOK && !r.MetadataOnly && r.LabelSelector+r.FieldSelector+r.Name == ""
	})
	slices.SortStableFunc(unfiltered, func(a, b request) int { return strings.Compare(a.Resource, b.Resource) })
	for _, watches := range lists.GroupBy(unfiltered, request.GroupResource) {
		first := watches[0]
		f := result.SideFinding{Kind: result.FindingUnfilteredCache, Advisory: true, About: resourceName(first.Group, first.Resource)}
		if first.process == 1 && len(t.Traffic.operations) > 0 && first.sent > t.Traffic.operations[0] {
			f.Phase = first.phase
		}
		if namespaces := sets.New(lists.Map(watches, func(w request) string { return w.Namespace })...); !namespaces.Has("") {
			f.Namespaces = sets.List(namespaces)
		}
		for _, s := range t.Traffic.foreign {
			for _, o := range s.objects {
				if s.resource == f.About && (f.Namespaces == nil || slices.Contains(f.Namespaces, o.Namespace)) {
					f.Objects, f.Bytes = f.Objects+1, f.Bytes+float64(s.size)
				}
			}
		}
		late := f.Phase != ""
		if numerous(f.About) && (late || f.Objects > 0) || f.Objects > 0 && (late || heap > 0 && f.Bytes >= heavyShare*heap) {
			found = append(found, Found{SideFinding: f})
		} else if f.Objects > 0 {
			found = append(found, Found{SideFinding: f, Weak: true})
		}
	}
	return found
}
