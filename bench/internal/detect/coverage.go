package detect

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// IdleControllers returns the controllers that reconciled in none of a side's trials, while another did.
func IdleControllers(trials []Trial) []string {
	idle, busy := map[string]bool{}, map[string]bool{}
	for _, t := range trials {
		if _, counted := t.Value(measure.Reconciles, result.AllPhases); !counted {
			return nil
		}
		maps.Copy(idle, t.Inventory.Controllers)
		maps.Copy(busy, t.Inventory.Reconciled)
	}
	if len(busy) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(idle)), func(name string) bool { return busy[name] })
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
