package workload_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

// operator describes a made-up subject by what sets it apart. It keeps a Deployment with its object's size and image.
type operator struct {
	// refuses is its webhook. It returns a reason.
	refuses func(*unstructured.Unstructured) string
	// watches lists resources as GROUP/RESOURCE, beside Deployments.
	watches []string
	// status is the object's, for a generation.
	status func(generation int64) map[string]any
	pods   int
	// pace is how long a reconcile takes, and fields are more of the spec's schema.
	pace   time.Duration
	fields string

	neverShrinks, neverRestores, labelsOnly, neverFinalizes, neverQuiet, execs bool
	// hints puts the size in a ConfigMap too, and slow makes an object as each phase times out.
	hints, slow bool
	// exposes adds a Service for spec.expose, and an Ingress for the mode public, which it fails to finish if it has this error.
	exposes     bool
	publicError string
	// diesIn is a phase.
	diesIn string
}

// recording plays a plan against an operator, with no cluster.
type recording struct {
	operator
	writer  *history.Writer
	log     []byte
	now     time.Duration
	uids    int
	objects map[string]*unstructured.Unstructured // by KIND/NAME
	kinds   map[string]string                     // by set
}

// record returns the history and the log of a trial.
func (o operator) record(plan *workloads.Plan) (events, log []byte) {
	GinkgoHelper()
	var file bytes.Buffer
	r := &recording{operator: o, writer: history.NewWriter(&file, history.NewSecrets([]byte("key"))), objects: map[string]*unstructured.Unstructured{}, kinds: map[string]string{}}
	script, header := plan.Script(), &history.Header{}
	for _, e := range script[0].Entries {
		if e.Op != nil && e.Op.Verb == "create" {
			object := decode([]byte(e.Op.Body))
			header.Sets = append(header.Sets, history.Set{Name: e.Op.Set, APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespaced: true})
			header.Objects, r.kinds[e.Op.Set] = append(header.Objects, history.Planned{Set: e.Op.Set, Namespace: "default", Name: e.Op.Name}), object.GetKind()
		}
	}
	r.add(history.Event{Header: header})
	r.start(1)
	for _, phase := range script {
		if r.add(history.Event{Phase: phase.Name}); phase.Name == o.diesIn {
			break
		}
		for _, e := range phase.Entries {
			if e.Fault != nil {
				r.start(2)
			} else if op := e.Op; op != nil {
				index := slices.IndexFunc(header.Objects, func(p history.Planned) bool { return p.Set == op.Set })
				r.add(history.Event{Operation: &history.Operation{Object: index, Kind: cmp.Or(op.Kind, op.Verb)}})
				r.add(history.Event{Sent: &history.Sent{Object: index, Refused: r.send(op)}})
			}
		}
		if o.neverQuiet || o.slow {
			r.now += phase.Timeout
		}
		if o.slow {
			r.store(decode(fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q}}`, phase.Name)))
		}
		r.add(history.Event{Checkpoint: &history.Checkpoint{}})
	}
	Expect(r.writer.Close()).To(Succeed())
	return file.Bytes(), r.log
}

func decode(data []byte) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	Expect(object.UnmarshalJSON(data)).To(Succeed())
	return object
}

func (r *recording) add(e history.Event) {
	r.now += time.Millisecond
	e.At = r.now
	Expect(r.writer.Write(e, func(*history.Event) {})).To(Succeed())
}

func (r *recording) start(process int) {
	r.add(history.Event{Start: &history.Start{Process: process}})
	for _, name := range append([]string{"apps/deployments"}, r.watches...) {
		group, resource, _ := strings.Cut(name, "/")
		r.add(history.Event{Request: &history.Request{Verb: "watch", Group: group, Resource: resource, Status: 200}})
	}
}

func (r *recording) store(object *unstructured.Unstructured) {
	if object.SetNamespace("default"); object.GetUID() == "" {
		r.uids++
		object.SetUID(types.UID(fmt.Sprint(r.uids)))
	}
	r.objects[object.GetKind()+"/"+object.GetName()] = object
	change := history.ChangeOf(object.DeepCopy(), false)
	change.Change.Resource = strings.ToLower(object.GetKind()) + "s"
	r.add(change)
}

// write stores a child as the subject does, unless it is as it was.
func (r *recording) write(child *unstructured.Unstructured, content map[string]any) {
	if reflect.DeepEqual(child.Object["spec"], content) {
		return
	}
	verb, status := "update", 200
	if child.GetUID() == "" {
		verb, status = "create", 201
	}
	child.Object["spec"] = content
	r.store(child)
	r.add(history.Event{Request: &history.Request{
		Verb: verb, Group: child.GroupVersionKind().Group, Resource: strings.ToLower(child.GetKind()) + "s", Namespace: "default", Name: child.GetName(), Status: status, Changed: true,
	}})
}

func (r *recording) remove(key string) {
	if object := r.objects[key]; object != nil {
		delete(r.objects, key)
		r.add(history.ChangeOf(object, true))
	}
}

// send returns why the operation was refused.
func (r *recording) send(op *workloads.Op) string {
	key := r.kinds[op.Set] + "/" + op.Name
	object, own := r.objects[key], r.kinds[op.Set] == "App"
	switch {
	case op.Verb == "create":
		object = decode([]byte(op.Body))
	case object == nil || op.Verb == "update" && op.Body == "" || op.Child != "" && (op.Child != "deployment" || r.labelsOnly):
		return ""
	case op.Child != "":
		if r.remove("Deployment/" + op.Name); !r.neverRestores {
			r.reconcile(object)
		}
		return ""
	case op.Verb == "delete":
		if !own || !r.neverFinalizes {
			r.remove(key)
			r.remove("Deployment/" + op.Name)
			r.remove("ConfigMap/" + op.Name)
			r.remove("Service/" + op.Name)
			r.remove("Ingress/" + op.Name)
		}
		return ""
	default:
		before, _ := json.Marshal(object)
		after, err := jsonpatch.MergePatch(before, []byte(op.Body))
		Expect(err).NotTo(HaveOccurred())
		object = decode(after)
	}
	if r.refuses != nil && r.refuses(object) != "" {
		return r.refuses(object)
	}
	object.SetGeneration(object.GetGeneration() + 1)
	if own && r.status != nil {
		object.Object["status"] = r.status(object.GetGeneration())
	}
	if r.store(object); own {
		r.reconcile(object)
	}
	return ""
}

func sizeOf(object *unstructured.Unstructured) int64 {
	size, _, _ := unstructured.NestedInt64(object.Object, "spec", "size")
	return size
}

func (r *recording) reconcile(parent *unstructured.Unstructured) {
	owned := func(apiVersion, kind, name string, owner *unstructured.Unstructured) *unstructured.Unstructured {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
		object.SetName(name)
		object.SetOwnerReferences([]metav1.OwnerReference{{Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}})
		return object
	}
	r.now += r.pace
	child := r.objects["Deployment/"+parent.GetName()]
	if child == nil {
		if child = owned("apps/v1", "Deployment", parent.GetName(), parent); r.labelsOnly {
			child.SetOwnerReferences(nil)
			child.SetLabels(map[string]string{"shop.test/app": parent.GetName()})
		}
	}
	keep := func(apiVersion, kind string, content map[string]any) {
		r.write(cmp.Or(r.objects[kind+"/"+parent.GetName()], owned(apiVersion, kind, parent.GetName(), parent)), content)
	}
	spec, _ := parent.Object["spec"].(map[string]any)
	if r.hints {
		keep("v1", "ConfigMap", map[string]any{"size": sizeOf(parent)})
	}
	if r.exposes && spec["expose"] == true {
		keep("v1", "Service", map[string]any{})
	}
	if r.exposes && spec["mode"] == "public" {
		keep("networking.k8s.io/v1", "Ingress", map[string]any{})
		if r.publicError != "" {
			r.log = append(r.log, strings.Repeat(fmt.Sprintf("name=%q error=%q\n", parent.GetName(), r.publicError), 5)...)
		}
	}
	if r.neverShrinks && sizeOf(parent) < sizeOf(child) {
		return
	}
	image, _, _ := unstructured.NestedString(parent.Object, "spec", "image")
	r.write(child, map[string]any{"size": sizeOf(parent), "image": image})
	for i := range r.pods {
		r.store(owned("v1", "Pod", fmt.Sprint(parent.GetName(), "-", i), child))
	}
}
