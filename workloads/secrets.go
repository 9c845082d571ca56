package workloads

import (
	"maps"
	"slices"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/secret"
	"github.com/reconbench/reconbench/workloads/internal/observer"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// secretParams goes by text parameters alone: `secrets: 10` is a count.
func secretParams(p *plan.Plan) (names []string) {
	planned := history.NewSecrets(nil)
	observer.AddPlannedSecrets(planned, p)
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Values)) {
		if text, ok := p.Spec.Values[name].(string); ok && (len(secret.In(name, text)) > 0 || planned.Reveals(text)) {
			names = append(names, name)
		}
	}
	return names
}
