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

// runner is a Pod, or a child that runs Pods.
type runner struct {
	appsv1.StatefulSet // The others have these fields too.
	version            string
}

// runnerOf returns nil for any other object.
func (r *reader) runnerOf(o *state.Object) *runner {
	content := o.Content
	if o.Kind == "Pod" {
		content = history.Object{"spec": map[string]any{"template": map[string]any(content)}}
	} else if !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"}, o.Kind) {
		return nil
	}
	version := o.Content.Unstructured().GetResourceVersion()
	if known := r.runners[o.Ref]; known == nil || known.version != version {
		r.runners[o.Ref] = &runner{version: version}
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &r.runners[o.Ref].StatefulSet) // What does not fit stays empty.
	}
	return r.runners[o.Ref]
}

// findDefects takes the nodes of a family, as the state has them now.
func (r *reader) findDefects(nodes []state.Object) (found map[history.Ref]map[string]defect) {
	var runners []*runner
	var named []string // by the object, or by a child that another controller acts on
	for _, n := range nodes {
		if run := r.runnerOf(&n); run != nil && !n.Gone {
			runners = append(runners, run)
		} else if _, custom := n.Content["spec"]; n.Link == state.Itself || custom && strings.Contains(n.APIVersion, ".") {
			named = slices.AppendSeq(named, maps.Values(flat.Fields(n.Content)))
		}
	}
	supplied := func(name string) bool {
		return name != "" && slices.ContainsFunc(named, func(text string) bool { return slices.Contains(strings.Fields(strings.Trim(text, "[]")), name) })
	}
	for _, n := range lists.Filter(nodes, func(n state.Object) bool { return n.Made && !n.Gone && !n.Terminating() }) {
		if run := r.runnerOf(&n); run != nil {
			found = with(found, n.Ref, r.podDefects(&n, run, supplied))
		} else if n.Kind == "Service" && n.APIVersion == "v1" && len(runners) > 0 {
			found = with(found, n.Ref, r.serviceDefects(&n, runners))
		}
	}
	return found
}

func (r *reader) serviceDefects(n *state.Object, own []*runner) map[string]defect {
	var service corev1.Service
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(n.Content, &service) // The apiserver has checked it.
	selector := maps.Clone(service.Spec.Selector)
	// Kubernetes gives each Pod these.
	maps.DeleteFunc(selector, func(key, _ string) bool {
		return key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel || strings.HasSuffix(key, "job-name")
	})
	selects := func(run *runner) bool {
		return run != nil && labels.SelectorFromSet(selector).Matches(labels.Set(run.Spec.Template.Labels))
	}
	selected := lists.Filter(own, selects)
	if len(selector) == 0 || len(selected) == 0 && slices.ContainsFunc(slices.Collect(r.Objects()), func(o *state.Object) bool {
		return !o.Gone && o.Namespace == n.Namespace && selects(r.runnerOf(o))
	}) {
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
			found = with(found, "needs "+need.Kind+" "+name, defect{why: fmt.Sprintf("its Pods need the %s %s, which nobody makes", need.Kind, name), doubtful: shared})
		case there != nil && there.Made && need.Key != "" && !pod.HasKey(there.Content, need.Key) && !supplied(need.Key):
			found = with(found, "needs key "+need.Key, defect{why: fmt.Sprintf("its Pods need the key %s, which the %s %s lacks", need.Key, need.Kind, name)})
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
		found = with(found, "Pods", defect{why: strings.TrimSuffix(why, ": "), doubtful: spec.ServiceAccountName != "" && !strings.Contains(spec.ServiceAccountName, r.nameOf(n))})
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
