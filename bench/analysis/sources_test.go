package analysis_test

import (
	"bytes"
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var _ = It("A side that no longer reacts to a kind of child saves nothing, until the gate accepts that", func() {
	// following makes a Service, and logs an event source for each kind.
	following := func(goroutines int, kinds ...string) operator {
		return operator{goroutines: goroutines, edit: func(t *result.Trial, captures map[string][]byte) {
			for _, kind := range kinds {
				captures[result.LogFile] = fmt.Appendf(captures[result.LogFile], "Starting EventSource source=\"kind source: *v1.%s\"\n", kind)
			}
			var file bytes.Buffer
			writer := history.NewWriter(&file, history.NewSecrets([]byte("key")))
			write := func(e history.Event) { Expect(writer.Write(e, func(*history.Event) {})).To(Succeed()) }
			write(history.Event{Header: &history.Header{Sets: []history.Set{{Name: "app", Learned: true}}, Objects: []history.Planned{{Set: "app", Name: "shop"}}}})
			write(history.Event{Request: &history.Request{Verb: "create", Resource: "services", Name: "shop", Status: http.StatusCreated, Changed: true}})
			write(history.ChangeOf(history.Object{"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": "shop"}}.Unstructured(), false))
			for range t.Phases {
				write(history.Event{Checkpoint: &history.Checkpoint{}})
			}
			Expect(writer.Close()).To(Succeed())
			captures[result.HistoryFile] = file.Bytes()
		}}
	}
	f := record(GinkgoT().TempDir(), 1, 8, following(100, "App", "Service"), following(0, "App"))
	f.Run.Workload.Learned = true
	s := summarize(f)
	Expect(s.Behaviour).To(ConsistOf(HaveField("Name", "react to Service")))
	Expect(headlines(s, result.Better)).To(BeEmpty())
	Expect(value(s, "goroutines/total", "idle", 1).ReasonCode).To(Equal(result.LowerButReactsToLess))

	f.Run.Gate = &result.Gate{Accept: []string{"react to Service"}}
	Expect(headlines(summarize(f), result.Better)).NotTo(BeEmpty())
})
