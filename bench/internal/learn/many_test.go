package learn_test

import (
	"bytes"
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/internal/history"
)

const manyWidgets = 1000

// resizeMany records three trials in which each Widget is created and resized. The operator misses the resize of one,
// and gives another's Deployment one more field.
func resizeMany(missed, marked int) (trials []*learn.Trial) {
	GinkgoHelper()
	var file bytes.Buffer
	c := &cluster{writer: history.NewWriter(&file, history.NewSecrets([]byte("key")))}
	header := &history.Header{Sets: []history.Set{{Name: "widget", APIVersion: "v1", Kind: "Widget", Namespaced: true, Learned: true}}}
	for widget := range manyWidgets {
		header.Objects = append(header.Objects, history.Planned{Set: "widget", Namespace: "default", Name: fmt.Sprint("widget-", widget)})
	}
	c.add(history.Event{Header: header})
	for size, verb := range []string{"create", "update"} {
		c.phase(verb, func() {
			for widget, o := range header.Objects {
				if c.setSize(widget, verb, int64(size)); widget == missed && verb == "update" {
					continue
				}
				spec := map[string]any{"replicas": int64(size)}
				if widget == marked {
					spec["paused"] = true
				}
				status := []int{http.StatusCreated, http.StatusOK}[size]
				c.add(history.Event{Request: &history.Request{Verb: verb, Resource: "deployments", Namespace: "default", Name: o.Name, Status: status, Changed: true}})
				c.store("Deployment", o.Name, map[string]any{}, spec, false)
			}
		})
	}
	Expect(c.writer.Close()).To(Succeed())
	for range 3 {
		trial, err := learn.Read(bytes.NewReader(file.Bytes()), c.record)
		Expect(err).NotTo(HaveOccurred())
		trials = append(trials, trial)
	}
	return trials
}

var _ = It("Every object of a large set is compared", func() {
	found := learn.Compare(resizeMany(-1, -1), resizeMany(200, manyWidgets-1), "base")
	Expect(found.Violations).To(HaveEach(ConsistOf(And(
		HaveField("Kind", "stale"), HaveField("Object", "Deployment of default/widget-200"), HaveField("Expected", "spec.replicas is 1, as on base, not 0"),
	))))
	Expect(found.Behaviour).To(ConsistOf(And(
		HaveField("Name", "Deployment spec.paused"), HaveField("Example.Object", "Deployment of default/widget-999"), HaveField("Objects", 1), HaveField("Of", manyWidgets),
	)))
})
