package bench

import (
	"cmp"
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/workloads"
)

// PlanOf is the rig's plan as a side gets it.
func (g *Rig) PlanOf(side int) (*workloads.Plan, error) { return g.runner.planFor(side, g.Plan) }

// planFor leaves out of the reference's requests the fields that only the last side's CRDs have. Its apiserver would refuse
// them, and a change that adds a field could then not be judged. An upgrade starts from the reference on every side.
func (o Options) planFor(side int, plan *workloads.Plan) (*workloads.Plan, error) {
	older, newer := o.Sides[0].crdsOver(plan.CRDs), o.Sides[len(o.Sides)-1].crdsOver(plan.CRDs)
	if side > 0 && !plan.Upgrades() || reflect.DeepEqual(older, newer) {
		return plan, nil
	}
	schemas := map[string][2]*crd.Schema{}
	for _, example := range cases.FormOf(plan).Examples {
		own, err := crd.Find(older, example.Kind())
		other, otherErr := crd.Find(newer, example.Kind())
		if err := cmp.Or(err, otherErr); err != nil {
			return nil, err
		}
		if own != nil && other != nil {
			schemas[example.Create.Set] = [2]*crd.Schema{own, other}
		}
	}
	script, pruned := plan.Script(), false
	for _, phase := range script {
		for _, e := range phase.Entries {
			var body map[string]any
			if e.Op == nil || schemas[e.Op.Set][0] == nil || kubejson.Unmarshal([]byte(e.Op.Body), &body) != nil {
				continue
			}
			if both := schemas[e.Op.Set]; len(both[1].Prune(runtime.DeepCopyJSON(body))) == 0 && len(both[0].Prune(body)) > 0 {
				data, _ := json.Marshal(body) // It was JSON before.
				e.Op.Body, pruned = string(data), true
			}
		}
	}
	if !pruned {
		return plan, nil
	}
	return plan.With(script)
}
