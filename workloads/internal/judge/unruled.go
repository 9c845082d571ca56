package judge

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/state"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// This file judges the sets that have no written rule.

// observedGenerations returns the one in the status, and the highest in the conditions.
func observedGenerations(object *unstructured.Unstructured) (inStatus, inConditions int64) {
	status, _ := object.Object["status"].(map[string]any)
	inStatus, _ = status["observedGeneration"].(int64)
	conditions, _ := status["conditions"].([]any)
	for _, condition := range conditions {
		fields, _ := condition.(map[string]any)
		observed, _ := fields["observedGeneration"].(int64)
		inConditions = max(inConditions, observed)
	}
	return inStatus, inConditions
}

// noteGeneration expects observedGeneration of a set once the subject has shown that it keeps it. A condition must
// have followed an update for that, since some are set once and left.
func (j *Judge) noteGeneration(p *parent, at time.Duration) {
	if !p.Set.Defaulted || p.live == nil || j.keepsGeneration[p.Set] {
		return
	}
	if inStatus, inConditions := observedGenerations(p.live); inStatus == 0 && inConditions < 2 {
		return
	}
	j.keepsGeneration[p.Set] = true
	for _, other := range j.parents {
		if other.Set == p.Set && other != p && other.live != nil {
			j.audit(other, observation{at: at})
		}
	}
}

func (a *audit) checkGeneration() {
	if p := a.parent; a.keepsGeneration[p.Set] && max(observedGenerations(p.live)) < p.live.GetGeneration() {
		a.report(nil, stale, spec.DefaultRule, nil)
	}
}

// timeByChanges ends each operation at the last change that it caused. The operations are in order of planned time.
func (j *Judge) timeByChanges() {
	byObject := map[int][]*operation{}
	for _, op := range j.operations {
		if set := j.parents[op.Object].Set; set.TimedByChanges() && !op.refused && (op.Effect || !set.Judged()) {
			byObject[op.Object] = append(byObject[op.Object], op)
		}
	}
	j.noteEffects(byObject)
	var slowest time.Duration
	for _, op := range j.operations {
		if op.wrote && op.Outcome != TimedOut && op.Outcome != Superseded {
			op.Outcome, op.Latency = Converged, max(op.Latency, op.lastChange-op.Planned)
			slowest = max(slowest, op.Latency)
		}
	}
	for object, own := range byObject {
		var next *operation
		for _, op := range slices.Backward(own) {
			switch {
			case op.Outcome == TimedOut || op.Outcome == Converged && op.wrote:
			case next != nil && next.Outcome != NoEffect && (op.Outcome == Superseded || next.began-op.began < slowest):
				if op.Outcome, op.Latency = Superseded, next.Planned+next.Latency-op.Planned; next.Outcome == TimedOut {
					op.Outcome = TimedOut
				}
			case spec.Verb(op.Verb) == spec.Update || len(j.parents[object].Set.Children) == 0:
				op.Outcome, op.Latency = NoEffect, 0
			}
			next = op
		}
	}
}

// noteEffects gives each change to the latest operation on its object.
func (j *Judge) noteEffects(byObject map[int][]*operation) {
	for _, c := range j.state.Changes {
		own := byObject[c.Object.Parent]
		i, _ := slices.BinarySearchFunc(own, c.At, func(op *operation, at time.Duration) int { return cmp.Compare(op.began, at) })
		if i == 0 || c.OnlyTimes {
			continue
		}
		op := own[i-1]
		// A status shows the work of a controller whose requests are not recorded.
		op.wrote = op.wrote || c.BySubject || c.NewStatus && c.Object.Link == state.Itself
		if !c.BySubject {
			op.lastChange = max(op.lastChange, c.At)
		}
	}
}
