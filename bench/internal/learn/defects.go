package learn

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/pod"
	"github.com/reconbench/reconbench/internal/state"
)

// This file finds the children that cannot work, as the cluster itself shows.

// defect says why a child cannot work.
type defect struct {
	slot, why string
	// doubtful is set if it may work all the same, as when a label comes later or the user makes an object by convention.
	// It then counts only if the reference has the same child without it.
	doubtful bool
}

// runner is a Pod, or a child that runs Pods. The others have the fields of a StatefulSet that are read here.
type runner = appsv1.StatefulSet

// runnerOf returns nil for any other object, and for one that is gone.
func runnerOf(o *state.Object) *runner {
	if o.Gone || !slices.Contains([]string{"Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"}, o.Kind) {
		return nil
	}
	content, run := o.Content, &runner{}
	if o.Kind == "Pod" {
		content = history.Object{"spec": map[string]any{"template": map[string]any(content)}}
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, run) // What does not fit stays empty.
	return run
}

// findDefects takes the nodes of a family, as the state has them now.
func (r *reader) findDefects(nodes []state.Object) (found map[history.Ref]map[string]defect) {
	runners := lists.Map(nodes, func(n state.Object) *runner { return runnerOf(&n) })
	own := lists.Filter(runners, func(run *runner) bool { return run != nil })
	for i, n := range nodes {
		switch {
		case !n.Made || n.Gone || n.Terminating():
		case runners[i] != nil:
			found = lists.With(found, n.Ref, r.podDefects(&n, runners[i], func(name string) bool { return isSupplied(name, nodes) }))
		case n.Kind == "Service" && n.APIVersion == "v1" && len(own) > 0:
			found = lists.With(found, n.Ref, r.serviceDefects(&n, own))
		}
	}
	return found
}

// isSupplied reports whether a name is given by the object, or by a child that another controller acts on.
func isSupplied(name string, nodes []state.Object) bool {
	names := func(text string) bool { return slices.Contains(strings.Fields(strings.Trim(text, "[]")), name) }
	return name != "" && slices.ContainsFunc(nodes, func(n state.Object) bool {
		_, custom := n.Content["spec"]
		return (n.Link == state.Itself || custom && strings.Contains(n.APIVersion, ".")) && runnerOf(&n) == nil &&
			slices.ContainsFunc(slices.Collect(maps.Values(flat.Fields(n.Content))), names)
	})
}

type label struct{ namespace, key, value string }

// selectsPods reports whether a selector, which is not empty, selects the Pods of any object in a namespace.
func (r *reader) selectsPods(namespace string, selector labels.Set) bool {
	if r.pods == nil {
		r.pods = map[label][]labels.Set{}
		for o := range r.Objects() {
			own := cmp.Or(runnerOf(o), &runner{}).Spec.Template.Labels
			for key, value := range own {
				r.pods[label{o.Namespace, key, value}] = append(r.pods[label{o.Namespace, key, value}], own)
			}
		}
	}
	candidates := lists.Map(keysOf(selector, nil), func(key string) []labels.Set { return r.pods[label{namespace, key, selector[key]}] })
	fewest := slices.MinFunc(candidates, func(a, b []labels.Set) int { return len(a) - len(b) })
	return slices.ContainsFunc(fewest, func(own labels.Set) bool { return selector.AsSelectorPreValidated().Matches(own) })
}

func (r *reader) serviceDefects(n *state.Object, own []*runner) map[string]defect {
	var service corev1.Service
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(n.Content, &service) // The apiserver has checked it.
	selector := maps.Clone(service.Spec.Selector)
	// Kubernetes gives each Pod these.
	maps.DeleteFunc(selector, func(key, _ string) bool {
		return key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel || strings.HasSuffix(key, "job-name")
	})
	selected := lists.Filter(own, func(run *runner) bool {
		return labels.SelectorFromSet(selector).Matches(labels.Set(run.Spec.Template.Labels))
	})
	if len(selector) == 0 || len(selected) == 0 && r.selectsPods(n.Namespace, selector) {
		return nil
	}
	if len(selected) == 0 {
		sharesLabel := slices.ContainsFunc(own, func(run *runner) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(selector)), func(key string) bool { return run.Spec.Template.Labels[key] == selector[key] })
		})
		return map[string]defect{"selector": {why: fmt.Sprintf("its selector %s selects none of the object's Pods", labels.Set(selector)), doubtful: sharesLabel}}
	}
	for _, port := range service.Spec.Ports {
		if name := port.TargetPort.StrVal; name != "" && !slices.ContainsFunc(selected, func(run *runner) bool { return pod.HasPort(run.Spec.Template.Spec, name) }) {
			return map[string]defect{"targetPort": {why: "it targets the port " + name + ", which its Pods lack"}}
		}
	}
	return nil
}

func (r *reader) podDefects(n *state.Object, run *runner, supplied func(name string) bool) (found map[string]defect) {
	spec := run.Spec.Template.Spec
	spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Volumes), func(v corev1.Volume) bool {
		return slices.ContainsFunc(run.Spec.VolumeClaimTemplates, func(c corev1.PersistentVolumeClaim) bool { return c.Name == v.Name })
	})
	for _, need := range pod.Needs(spec) {
		there := r.Object(history.Ref{APIVersion: "v1", Kind: need.Kind, Namespace: n.Namespace, Name: need.Name})
		name := flat.Like(flat.WithoutName(need.Name, r.nameOf(n)), "", "")
		switch shared := !strings.Contains(name, "<name>"); {
		case shared && r.KindOf(schema.GroupResource{Resource: strings.ToLower(need.Kind) + "s"}) == "":
			// The history lacks that kind, so the subject's manifests may have the object.
		case (there == nil || there.Gone) && !supplied(need.Name):
			found = lists.With(found, "needs "+need.Kind+" "+name, defect{why: fmt.Sprintf("its Pods need the %s %s, which nobody makes", need.Kind, name), doubtful: shared})
		case there != nil && there.Made && need.Key != "" && !pod.HasKey(there.Content, need.Key) && !supplied(need.Key):
			found = lists.With(found, "needs key "+need.Key, defect{why: fmt.Sprintf("its Pods need the key %s, which the %s %s lacks", need.Key, need.Kind, name)})
		}
	}
	failure, refused := lists.Find(run.Status.Conditions, func(c appsv1.StatefulSetCondition) bool {
		return string(c.Type) == string(appsv1.DeploymentReplicaFailure)
	})
	none := n.Kind == "StatefulSet" && run.Status.ObservedGeneration == run.Generation && run.Status.Replicas == 0 && *cmp.Or(run.Spec.Replicas, new(int32)) > 0
	// What the user is to supply is not here, and admission asks for these three.
	excused := supplied(spec.ServiceAccountName) || supplied(spec.PriorityClassName) || spec.RuntimeClassName != nil && supplied(*spec.RuntimeClassName)
	if (refused || none) && !excused && found == nil {
		why := "the apiserver refuses its Pods: " + flat.Like(flat.WithoutName(failure.Message, r.nameOf(n)), r.Prefix, "")
		found = lists.With(found, "Pods", defect{why: strings.TrimSuffix(why, ": "), doubtful: spec.ServiceAccountName != "" && !strings.Contains(spec.ServiceAccountName, r.nameOf(n))})
	}
	return found
}

// defects adds those that the reference lacks.
func (d *differ) defects(p pair) {
	for _, about := range topicsOf(p.own.defects) {
		own := p.own.defects[about]
		if _, known := p.reference.defects[about]; !known && !p.own.tampered && (!own.doubtful || p.reference.members[own.slot] != nil) {
			d.found = append(d.found, difference{
				index: p.index, object: p.object, slot: own.slot, topic: about, shown: about.field, violation: broken, reference: "works", found: own.why,
			})
		}
	}
}

// Defects returns a finding for each defect that is beyond doubt, and that lasts for as long as its object does.
// A nil Trial has none.
func (t *Trial) Defects() (findings []result.SideFinding) {
	last := map[int]*family{}
	for _, c := range cmp.Or(t, &Trial{}).checkpoints {
		for object, f := range c.families {
			if own := f.members[""]; own != nil && !own.deleting && !f.tampered {
				last[object] = f
			}
		}
	}
	for _, object := range keysOf(last, nil) {
		for _, about := range topicsOf(last[object].defects) {
			f := result.SideFinding{Kind: result.FindingBroken, About: about.kind + " " + about.field, Advisory: true, Objects: 1}
			if i := slices.IndexFunc(findings, f.Like); i >= 0 {
				findings[i].Objects++
			} else if own := last[object].defects[about]; !own.doubtful {
				f.Defect = "the " + t.describe(object, own.slot, about.kind) + " cannot work: " + own.why
				findings = append(findings, f)
			}
		}
	}
	return findings
}

var (
	readyCondition = regexp.MustCompile(`^status\.conditions\[(Ready|Available)\]\.status$`)
	stateField     = regexp.MustCompile(`(?i)^status\.\w*(phase|state|stage|status)$`)
	readyState     = regexp.MustCompile(`(?i)^(ready|running|available|healthy|active|succeeded|ok)$`)
	failedState    = regexp.MustCompile(`(?i)fail|error|invalid|degraded|unhealthy`)
)

// fails reports whether a field of an object says that it is ready on the reference, and has failed on the side.
func (d difference) fails() bool {
	field := flat.Show(d.field)
	return d.slot == "" && (readyCondition.MatchString(field) && d.reference == "True" && d.found == "False" ||
		stateField.MatchString(field) && readyState.MatchString(d.reference) && failedState.MatchString(d.found))
}

// mayBeTiming is true of a status, which often depends on the order of events, unless that names a failure.
func (d difference) mayBeTiming() bool {
	return flat.InStatus(d.field) && (d.violation != broken || d.found == "False")
}
