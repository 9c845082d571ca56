package cases

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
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

// ownEvents gives the sample as it is, with each event. The later ones are not added to other cases, since they need more than an operation.
func (s *Sample) ownEvents() []Case {
	const mostWrites = 6
	events := append((Case{Sample: s}).events(), result.EventLongName)
	if s.DeletesNamespaces && s.namespaced && s.deleted && len(s.needs) == 0 {
		events = append(events, result.EventNamesake)
	}
	if s.ReadsNodes {
		events = append(events, result.EventRemoveNode)
	}
	all := lists.Map(events, func(event result.CaseEvent) Case { return Case{Sample: s, Event: event} })
	for _, write := range lists.First(s.Writes, mostWrites) {
		all = append(all, Case{Sample: s, Event: result.EventRefuse, Refused: write})
	}
	return all
}

// newNode is ready, and in a zone of its own.
func newNode(name string) corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name, corev1.LabelOSStable: "linux"}
	return corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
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
