package cases

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

// IsWorkload reports whether a kind of child runs Pods, and can be scaled.
func IsWorkload(kind string) bool { return kind == "Deployment" || kind == "StatefulSet" }

// events lists those that can happen to a case in its event step.
func (c Case) events() []result.CaseEvent {
	if _, _, _, made := c.states("case1"); len(made) > 0 {
		return []result.CaseEvent{result.EventChangeSecret, result.EventDeleteSecret}
	}
	events := []result.CaseEvent{""}
	if c.Sample.deleted {
		events[0] = result.EventRecreate
	}
	if len(c.Sample.Workloads) > 0 {
		events = append(events, result.EventScale, result.EventInject)
	}
	if c.Sample.PodLabel != "" {
		events = append(events, result.EventDeletePods, result.EventFailPods, result.EventRestartPods, result.EventStallPods)
	}
	return events
}

// childMutations gives the events that patch a kind of child, as a workload has them.
func childMutations(child string) map[result.CaseEvent]map[string]any {
	type object = map[string]any
	if child != "pod" {
		return map[result.CaseEvent]object{
			result.EventScale:  {"patch": object{"spec": object{"replicas": "${child.spec.replicas + 1}"}}},
			result.EventInject: {"patch": object{"spec": object{"template": object{"metadata": object{"annotations": object{"example.com/injected": "true"}}}}}},
		}
	}
	unready := []any{object{"type": "Ready", "status": "False"}, object{"type": "ContainersReady", "status": "False"}}
	return map[result.CaseEvent]object{
		result.EventFailPods:    {"subresource": "status", "patch": object{"status": object{"phase": "Failed", "conditions": unready}}},
		result.EventStallPods:   {"subresource": "status", "patch": object{"status": object{"conditions": unready}}},
		result.EventRestartPods: {"subresource": "status", "patch": []any{object{"op": "replace", "path": "/status/containerStatuses/0/restartCount", "value": 1}}},
	}
}

// children returns those that events act on, by their names in the workload.
func (s *Sample) children() map[string]any {
	children := map[string]any{}
	for _, kind := range s.Workloads {
		children[strings.ToLower(kind)] = map[string]any{"apiVersion": "apps/v1", "kind": kind, "required": false}
	}
	if s.PodLabel != "" {
		children["pod"] = map[string]any{"apiVersion": "v1", "kind": "Pod", "required": false, "labels": map[string]any{"name": s.PodLabel}}
	}
	return children
}

// definition is the set of a sample's cases. It has no rule, since an input may be one that the subject rejects.
func (s *Sample) definition() map[string]any {
	mutations := map[string]any{}
	for child := range s.children() {
		for event, mutation := range childMutations(child) {
			mutation["child"], mutations[string(event)+"-"+child] = child, mutation
		}
	}
	apiVersion, kind := s.Kind.ToAPIVersionAndKind()
	return map[string]any{"template": map[string]any{"apiVersion": apiVersion, "kind": kind}, "children": s.children(), "mutations": mutations, "mayBeRefused": true}
}

func (c Case) childOperations(own workloads.Op) (ops []workloads.Op) {
	if c.Event == result.EventDeletePods {
		own.Verb, own.Child = "delete", "pod"
		return []workloads.Op{own}
	}
	for _, kind := range slices.Concat(c.Sample.Workloads, []string{"Pod"}) {
		if child := strings.ToLower(kind); childMutations(child)[c.Event] != nil {
			own.Verb, own.Mutation = "update", string(c.Event)+"-"+child
			ops = append(ops, own)
		}
	}
	return ops
}
