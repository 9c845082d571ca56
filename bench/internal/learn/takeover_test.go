package learn_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

// children are a Widget's, as YAML by "Kind suffix". NAME stands for the Widget's name, and RANDOM differs in each trial.
type children map[string]string

const (
	webPods    = `spec: {replicas: 1, template: {metadata: {labels: {app: NAME, tier: web}}, spec: {containers: [{name: web, ports: [{name: http, containerPort: 80}]%s}]}}}`
	webService = `spec: {selector: {app: NAME, tier: web}, ports: [{port: 80, targetPort: http}]}`
)

func sound() children {
	return children{
		"Deployment ": fmt.Sprintf(webPods, ""), "Service ": webService, "ConfigMap ": "data: {mode: fast}", "PersistentVolumeClaim ": "spec: {}",
		"Secret ": "data: {password: cGFzc3dvcmQtRANDOM, SECURITY_TOKEN: dG9rZW4tdmFsdWUtRANDOM, user: YWRtaW5pc3RyYXRvcg==, app.conf: Y29uZmlnLWZpbGUtRANDOM}",
	}
}

func (c children) with(slot, text string) children {
	c[slot] = text
	return c
}

func (c children) edited(slot, from, to string) children {
	if !strings.Contains(c[slot], from) {
		panic(slot + "lacks " + from)
	}
	return c.with(slot, strings.Replace(c[slot], from, to, 1))
}

// takeOver records three Widgets that get some children, and then a new process that writes others. It deletes one whose
// text is "gone", and first deletes one whose text starts with "anew:" or "orphan:". The slot "Widget " is the object's own.
func takeOver(seed int, created, written children) *learn.Trial {
	GinkgoHelper()
	var file bytes.Buffer
	writer, version := history.NewWriter(&file, history.NewSecrets([]byte("key"))), 0
	add := func(e history.Event) {
		version++
		e.At = time.Duration(version) * time.Second
		Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
	}
	store := func(widget, slot, text string, deleted bool, finalizers ...string) {
		data, err := yaml.YAMLToJSON([]byte(strings.NewReplacer("NAME", widget, "RANDOM", fmt.Sprint("Qq", seed, "7", widget[len(widget)-1:], "xYz")).Replace(text)))
		Expect(err).NotTo(HaveOccurred())
		var content map[string]any
		Expect(kubejson.Unmarshal(data, &content)).To(Succeed())
		kind, suffix, _ := strings.Cut(slot, " ")
		object := history.Object(content).Unstructured()
		object.SetAPIVersion("v1")
		object.SetKind(kind)
		object.SetNamespace("default")
		object.SetName(widget + suffix)
		object.SetResourceVersion(fmt.Sprint(version))
		object.SetFinalizers(finalizers)
		add(history.ChangeOf(object, deleted))
	}
	request := func(widget, slot, verb string, status int) {
		kind, suffix, _ := strings.Cut(slot, " ")
		r := history.Request{Verb: verb, Resource: strings.ToLower(kind) + "s", Namespace: "default", Name: widget + suffix, Status: status, Changed: true}
		if kind == "Widget" {
			r.Subresource, r.Status = "status", http.StatusOK
		}
		add(history.Event{Request: &r})
	}
	header := &history.Header{Format: history.Format, Sets: []history.Set{{Name: "widget", APIVersion: "v1", Kind: "Widget", Namespaced: true, Learned: true}}}
	for i := range 3 {
		header.Objects = append(header.Objects, history.Planned{Set: "widget", Namespace: "default", Name: fmt.Sprint("widget-", i)})
	}
	add(history.Event{Header: header})
	add(history.Event{Phase: "create"})
	for i, widget := range header.Objects {
		add(history.Event{Operation: &history.Operation{Object: i, Verb: "create"}})
		store(widget.Name, "Widget ", "spec: {tls: given-by-user}", false)
		for slot, text := range created {
			request(widget.Name, slot, "create", http.StatusCreated)
			store(widget.Name, slot, text, false)
		}
	}
	add(history.Event{Checkpoint: &history.Checkpoint{}})
	add(history.Event{Phase: "takeover"})
	add(history.Event{Start: &history.Start{Process: 2}})
	for _, widget := range header.Objects {
		for slot, text := range written {
			how, rest, _ := strings.Cut(text, ":")
			if how == "gone" || how == "anew" || how == "orphan" {
				request(widget.Name, slot, "delete", http.StatusOK)
				store(widget.Name, slot, created[slot], true, how)
				text = rest
			}
			if text != "" {
				request(widget.Name, slot, "patch", http.StatusCreated)
				store(widget.Name, slot, text, false)
			}
		}
	}
	add(history.Event{Checkpoint: &history.Checkpoint{}})
	Expect(writer.Close()).To(Succeed())
	trial, err := learn.Read(&file, result.Trial{Phases: []result.Phase{{Name: "create"}, {Name: "takeover"}}})
	Expect(err).NotTo(HaveOccurred())
	return trial
}

// judged gives the kind and the name of each violation and effect.
func judged(reference, side *learn.Trial) (names []string) {
	found := learn.Compare([]*learn.Trial{reference}, []*learn.Trial{side}, "base")
	for _, v := range found.Violations[0] {
		if strings.HasSuffix(v.Object, "widget-0") && v.Phase == "takeover" {
			names = append(names, v.Kind+" "+v.Learned)
		}
	}
	for _, c := range found.Behaviour {
		if c.Effect != "" {
			names = append(names, c.Name)
		}
	}
	return names
}

var _ = DescribeTable("a takeover", func(written children, want ...string) {
	Expect(judged(takeOver(1, sound(), nil), takeOver(2, sound(), written))).To(ConsistOf(want))
	Expect(judged(takeOver(1, sound(), written), takeOver(2, sound(), written))).To(BeEmpty(), "what the reference does too is not the side's doing")
},
	Entry("that writes the same again", sound()),
	Entry("that scales", sound().edited("Deployment ", "replicas: 1", "replicas: 2")),
	Entry("that adds to a Pod template", children{"Deployment ": fmt.Sprintf(webPods, ", livenessProbe: {periodSeconds: 5, timeoutSeconds: 1}")},
		"restarted Deployment spec.template.spec.containers[web].livenessProbe"),
	Entry("that makes a workload again", children{"Deployment ": "anew:" + sound()["Deployment "]}, "rebuilt Deployment", "restarted Deployment"),
	Entry("that makes it again around its Pods", children{"Deployment ": "orphan:" + sound()["Deployment "]}, "rebuilt Deployment"),
	Entry("that makes a Service again", children{"Service ": "anew:" + webService}, "rebuilt Service"),
	Entry("that makes a claim again", children{"PersistentVolumeClaim ": "anew:spec: {}"}, "destroyed PersistentVolumeClaim"),
	Entry("that replaces a generated password", sound().edited("Secret ", "cGFzc3dvcmQt", "YW5vdGhlcjEt"), "destroyed Secret data.password"),
	Entry("that replaces a token whose name only contains a setting's", sound().edited("Secret ", "dG9rZW4tdmFsdWUt", "b3RoZXItdG9rZW4t"), "destroyed Secret data.SECURITY_TOKEN"),
	Entry("that changes a fixed value of a Secret", sound().edited("Secret ", "YWRtaW5pc3RyYXRvcg==", "c29tZW9uZS1lbHNlLTE=")),
	Entry("that changes a file around the password", sound().edited("Secret ", "Y29uZmlnLWZpbGUt", "b3RoZXItZmlsZXMt")),
	Entry("that moves the password to another key", sound().edited("Secret ", "password:", "passphrase:")),
)

var _ = DescribeTable("a child that a takeover leaves", func(fresh children, want int) {
	successor := children{"Deployment -server": sound()["Deployment "]}
	Expect(takeOver(1, sound(), successor).LeftBehind(1, takeOver(2, fresh, nil))).To(HaveLen(want))
},
	Entry("is leaked if a new object gets only its successor", children{"Deployment -server": sound()["Deployment "]}, 3),
	Entry("is not if a new object gets both", sound().with("Deployment -server", sound()["Deployment "]), 0),
)

var _ = DescribeTable("a child that cannot work", func(made children, violation string, isFinding bool) {
	side := takeOver(2, made, nil)
	if violation == "" {
		Expect(judged(takeOver(1, sound(), nil), side)).To(BeEmpty())
	} else {
		Expect(judged(takeOver(1, sound(), nil), side)).To(ConsistOf("broken " + violation))
	}
	if isFinding {
		Expect(side.Defects()).To(ConsistOf(And(HaveField("About", violation), HaveField("Objects", 3))))
	} else {
		Expect(side.Defects()).To(BeEmpty())
	}
	Expect(judged(takeOver(1, made, nil), side)).To(BeEmpty(), "it is no violation unless it is new")
},
	Entry("none", sound(), "", false),
	Entry("a Service that selects no Pod", sound().edited("Service ", "app: NAME, tier: web", "app: nothing"), "Service selector", true),
	Entry("a Service that selected its Pods on the reference", sound().edited("Service ", "tier: web", "tier: db"), "Service selector", false),
	Entry("a new Service whose label may come later", sound().with("Service -primary", "spec: {selector: {app: NAME, role: primary}}"), "", false),
	Entry("a Service for one Pod", sound().edited("Service ", "tier: web", "statefulset.kubernetes.io/pod-name: NAME-0"), "", false),
	Entry("a Service with a port that its Pods lack", sound().edited("Service ", "targetPort: http", "targetPort: web"), "Service targetPort", true),
	Entry("a Pod that needs a Secret", sound().with("Deployment ", fmt.Sprintf(webPods, ", envFrom: [{secretRef: {name: NAME-tls}}]")), "Deployment needs Secret <name>-tls", true),
	Entry("a Pod that can do without it", sound().with("Deployment ", fmt.Sprintf(webPods, ", envFrom: [{secretRef: {name: NAME-tls, optional: true}}]")), "", false),
	Entry("a Pod that needs the user's Secret", sound().with("Deployment ", fmt.Sprintf(webPods, ", envFrom: [{secretRef: {name: given-by-user}}]")), "", false),
	Entry("a Pod that needs an account which the manifests may have", sound().edited("Deployment ", "containers:", "serviceAccountName: shared, containers:"), "", false),
	Entry("a Pod that needs a key", sound().with("Deployment ", fmt.Sprintf(webPods, ", env: [{name: A, valueFrom: {configMapKeyRef: {name: NAME, key: speed}}}]")), "Deployment needs key speed", true),
	Entry("a Pod that has its key", sound().with("Deployment ", fmt.Sprintf(webPods, ", env: [{name: A, valueFrom: {configMapKeyRef: {name: NAME, key: mode}}}]")), "", false),
	Entry("a Pod that needs an account", sound().edited("Deployment ", "containers:", "serviceAccountName: NAME, containers:"), "Deployment needs ServiceAccount <name>", true),
	Entry("a Pod that admission refuses", sound().with("Deployment ", sound()["Deployment "]+"\nstatus: {conditions: [{type: ReplicaFailure, message: forbidden}]}"), "Deployment Pods", true),
)

var _ = DescribeTable("an object whose status was Ready on the reference", func(phase string, want ...string) {
	status := func(phase string) children { return sound().with("Widget ", "status: {phase: "+phase+"}") }
	Expect(judged(takeOver(1, status("Ready"), nil), takeOver(2, status(phase), nil))).To(ConsistOf(want))
},
	Entry("is broken if it has failed", "Failed", "broken Widget status.phase"),
	Entry("is not if that has another name", "Running"),
)
