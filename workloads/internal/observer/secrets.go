package observer

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// AddPlannedSecrets learns the values that a plan will put in Secrets. Watches of two kinds have no order, so a copy
// may come before its Secret.
func AddPlannedSecrets(secrets *history.Secrets, p *plan.Plan) {
	for _, phase := range p.Phases {
		for _, e := range phase.Entries {
			if e.Op == nil || e.Op.Object.Set.Kind != corev1.SchemeGroupVersion.WithKind("Secret") {
				continue
			}
			for _, part := range partsOf(e.Op.Body) {
				secrets.AddObject(history.Object{"apiVersion": "v1", "kind": "Secret", "data": part["data"], "stringData": part["stringData"]})
			}
		}
	}
}

// partsOf returns what an object, a merge patch or a JSON patch sets, as objects that go two levels deep.
func partsOf(body []byte) []history.Object {
	var whole history.Object
	if json.Unmarshal(body, &whole) == nil {
		return []history.Object{whole}
	}
	var patch []struct {
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	_ = json.Unmarshal(body, &patch) // A delete has no body.
	var parts []history.Object
	for _, step := range patch {
		field, key, inner := strings.Cut(strings.TrimPrefix(step.Path, "/"), "/")
		if inner {
			step.Value = map[string]any{key: step.Value}
		}
		parts = append(parts, history.Object{field: step.Value})
	}
	return parts
}
