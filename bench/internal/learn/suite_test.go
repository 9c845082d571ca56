package learn_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

func TestLearn(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "learn")
}

const widgets = 6

// operator is a made-up one that keeps a Deployment for each Widget. Its zero value is sound.
type operator struct {
	ignoresUpdates, neverShrinks, neverRestores, keepsEdits, ownsNothing, hashStands bool
	// updatesAll has the workload resize five Widgets in place of two, and losesOne misses the first of them.
	updatesAll, losesOne bool
	// strays makes one more Deployment for each Widget, with a name that no other trial has.
	strays bool
	// lagsAt is a phase that ends with work queued.
	lagsAt string
	// planSeed tells apart the plans of a run that varies the seed.
	planSeed uint64
	// makesNothing has no children, and suffix ends the name of each.
	makesNothing bool
	suffix       string
	// childKind stands in for Deployment.
	childKind string
	// extra adds to each Deployment's spec.
	extra func(random *rand.Rand, widget int) map[string]any
	// set changes what the workload says of Widgets.
	set func(*history.Set)
}

// cluster writes the history of one trial.
type cluster struct {
	operator
	writer   *history.Writer
	random   *rand.Rand
	record   result.Trial
	version  int
	replicas [widgets]int64
	uids     [widgets]string
}

func (c *cluster) add(e history.Event) {
	c.version++
	e.At = time.Duration(c.version) * time.Second
	Expect(c.writer.Write(e, func(*history.Event) {})).To(Succeed())
}

func (c *cluster) uid() string {
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", c.random.Uint32(), c.random.Uint32())
}

func (c *cluster) store(kind, name string, metadata, spec map[string]any, deleted bool) {
	metadata["name"], metadata["namespace"], metadata["resourceVersion"] = name, "default", strconv.Itoa(c.version)
	c.add(history.ChangeOf(history.Object{"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}.Unstructured(), deleted))
}

func (c *cluster) drive(widget int, verb, child string) {
	c.add(history.Event{Operation: &history.Operation{Object: widget, Verb: verb, Child: child}})
}

func (c *cluster) setSize(widget int, verb string, size int64) {
	c.drive(widget, verb, "")
	c.store("Widget", fmt.Sprint("widget-", widget), map[string]any{"uid": fmt.Sprint("w", widget)}, map[string]any{"size": size}, verb == "delete")
}

func (c *cluster) child(widget int, deleted bool) {
	if c.makesNothing {
		return
	}
	hashed := c.replicas[widget]
	if c.hashStands {
		hashed = 1
	}
	metadata := map[string]any{"uid": c.uids[widget], "annotations": map[string]any{
		"example.com/made":   fmt.Sprintf("at %s for %s", time.Unix(c.random.Int64N(1e9), 0).UTC().Format(time.RFC3339), c.uids[widget]),
		"example.com/config": fmt.Sprintf("abcdef%010x", hashed),
	}}
	if !c.ownsNothing {
		metadata["ownerReferences"] = []any{map[string]any{"kind": "Widget", "name": fmt.Sprint("widget-", widget)}}
	}
	spec := map[string]any{"replicas": c.replicas[widget]}
	if c.extra != nil {
		spec["extra"] = c.extra(c.random, widget)
	}
	c.store(cmp.Or(c.childKind, "Deployment"), fmt.Sprint("widget-", widget, c.suffix), metadata, spec, deleted)
}

func (c *cluster) write(widget int, verb string, replicas int64) {
	status := http.StatusOK
	if c.replicas[widget] = replicas; verb == "create" {
		c.uids[widget], status = c.uid(), http.StatusCreated
	}
	c.add(history.Event{Request: &history.Request{Verb: verb, Resource: strings.ToLower(cmp.Or(c.childKind, "Deployment")) + "s", Namespace: "default", Name: fmt.Sprint("widget-", widget, c.suffix), Status: status, Changed: true}})
	c.child(widget, false)
}

func (c *cluster) phase(name string, steps func()) {
	steps()
	c.add(history.Event{Checkpoint: &history.Checkpoint{}})
	c.record.Phases = append(c.record.Phases, result.Phase{Name: name})
	if name == c.lagsAt {
		c.record.Phases[len(c.record.Phases)-1] = result.Phase{Name: name, Outstanding: []string{"items queued"}, Backlogged: true}
	}
}

func (c *cluster) resize(size int64) {
	resized := 2
	if c.updatesAll {
		resized = widgets - 1
	}
	for widget := range resized {
		if c.setSize(widget, "update", size); !c.ignoresUpdates && (!c.losesOne || widget > 0) && (!c.neverShrinks || size > c.replicas[widget]) {
			c.write(widget, "update", size)
		}
	}
}

func (c *cluster) drift() {
	c.drive(2, "update", "deployment")
	c.replicas[2]++
	edit := history.Write{UID: types.UID(c.uids[2]), Version: uint64(c.version)}
	c.child(2, false)
	c.add(history.Event{Sent: &history.Sent{Object: 2, Writes: []history.Write{edit}}})
	if !c.keepsEdits {
		c.write(2, "update", 1)
	}
	for _, widget := range []int{2, 3} {
		c.drive(widget, "delete", "deployment")
		if c.child(widget, true); !c.neverRestores {
			c.write(widget, "create", 1)
		}
	}
}

// run creates Widgets of size 1 and one of size 2, resizes two, disturbs two children, and deletes all.
func (c *cluster) run() {
	header := &history.Header{Sets: []history.Set{{
		Name: "widget", APIVersion: "v1", Kind: "Widget", Namespaced: true, Learned: true,
		Children: []history.Child{{Name: "deployment", Kind: "Deployment", Required: &history.Expression{Source: "false"}}},
	}}}
	for widget := range widgets {
		header.Objects = append(header.Objects, history.Planned{Set: "widget", Namespace: "default", Name: fmt.Sprint("widget-", widget)})
	}
	if c.set != nil {
		c.set(&header.Sets[0])
	}
	c.add(history.Event{Header: header})
	c.phase("populate", func() {
		for widget := range widgets {
			size := int64(1 + widget/(widgets-1))
			c.setSize(widget, "create", size)
			c.write(widget, "create", size)
			if name := fmt.Sprintf("widget-%d-Z%d", widget, c.random.IntN(1e6)); c.strays {
				c.add(history.Event{Request: &history.Request{Verb: "create", Resource: "deployments", Namespace: "default", Name: name, Status: http.StatusCreated, Changed: true}})
				metadata := map[string]any{"name": name, "namespace": "default"}
				c.add(history.ChangeOf(history.Object{"apiVersion": "v1", "kind": "Deployment", "metadata": metadata}.Unstructured(), false))
			}
		}
	})
	c.phase("grow", func() { c.resize(2) })
	c.phase("shrink", func() { c.resize(1) })
	c.phase("drift", c.drift)
	c.phase("drain", func() {
		for widget := range widgets {
			if c.setSize(widget, "delete", 1); !c.ownsNothing {
				c.child(widget, true)
			}
		}
	})
}

func (o operator) trials(seed uint64, n int) []*learn.Trial {
	var trials []*learn.Trial
	for i := range n {
		var file bytes.Buffer
		c := &cluster{operator: o, writer: history.NewWriter(&file, history.NewSecrets([]byte("key"))), random: rand.New(rand.NewPCG(seed, uint64(i)))}
		c.record.Seed = o.planSeed
		c.run()
		Expect(c.writer.Close()).To(Succeed())
		trial, err := learn.Read(&file, c.record)
		Expect(err).NotTo(HaveOccurred())
		trials = append(trials, trial)
	}
	return trials
}

// tally counts the first trial's violations, as in "grow stale Deployment spec.replicas".
func tally(found learn.Found) map[string]int {
	counts := map[string]int{}
	for _, v := range found.Violations[0] {
		counts[strings.Join([]string{v.Phase, v.Kind, v.Learned}, " ")]++
	}
	return counts
}
