package history_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/internal/history"
)

func TestHistory(t *testing.T) {
	// The properties repeat from run to run, unless -rapid.seed gives another seed.
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		NewWithT(t).Expect(seed.Set("1")).To(Succeed())
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "history")
}

// store returns a file with a header and the events.
func store(secrets *history.Secrets, events ...history.Event) []byte {
	GinkgoHelper()
	var file bytes.Buffer
	w := history.NewWriter(&file, secrets)
	header := &history.Header{Objects: []history.Planned{{Namespace: "default", Name: "database-0"}}}
	for _, e := range append([]history.Event{{Header: header}}, events...) {
		Expect(w.Write(e, func(*history.Event) {})).To(Succeed())
	}
	Expect(w.Close()).To(Succeed())
	return file.Bytes()
}

func keyed(key string) *history.Secrets { return history.NewSecrets([]byte(key)) }

// read returns the events after the header.
func read(file []byte) ([]history.Event, error) {
	var events []history.Event
	for e, err := range history.Read(bytes.NewReader(file)) {
		if err != nil {
			return nil, err
		}
		events = append(events, e)
	}
	return events[1:], nil
}

func textOf(file []byte) string {
	GinkgoHelper()
	unzipped, err := gzip.NewReader(bytes.NewReader(file))
	Expect(err).NotTo(HaveOccurred())
	text, err := io.ReadAll(unzipped)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func zipped(text string) []byte {
	GinkgoHelper()
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	Expect(io.WriteString(w, text)).To(Equal(len(text)))
	Expect(w.Close()).To(Succeed())
	return file.Bytes()
}

func change(kind, name string, fields history.Object) history.Event {
	object := fields.Unstructured()
	object.SetAPIVersion("v1")
	object.SetKind(kind)
	object.SetName(name)
	return history.ChangeOf(object, false)
}

// values has few keys, so that one state of an object often shares some with the next.
func values(depth int) *rapid.Generator[any] {
	options := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Just(0.5).AsAny(), rapid.StringN(0, 3, -1).AsAny(),
	}
	if depth > 0 {
		entries := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", ""}), values(depth-1), 0, 3).AsAny()
		options = append(options, entries, entries, entries, rapid.SliceOfN(values(depth-1), 0, 2).AsAny())
	}
	return rapid.OneOf(options...)
}

var _ = Describe("A history", func() {
	It("gives back every state of every object, whatever the changes", func() {
		spec := values(3)
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			var events []history.Event
			for range rapid.IntRange(1, 12).Draw(t, "changes") {
				e := change("Pod", rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"), history.Object{"spec": spec.Draw(t, "spec")})
				e.Change.Deleted = rapid.IntRange(0, 5).Draw(t, "deleted") == 0
				events = append(events, e)
			}
			NewWithT(t).Expect(read(store(keyed("k"), events...))).To(Equal(events))
		})
	})

	It("stores only what changed in an object that it has seen", func() {
		pod := func(phase string) history.Event {
			return change("Pod", "a", history.Object{"spec": "as ever", "status": map[string]any{"phase": phase}})
		}
		text := textOf(store(keyed("k"), pod("Pending"), pod("Running")))
		Expect(strings.Count(text, "as ever")).To(Equal(1))
		Expect(text).To(HaveSuffix(`{"at":0,"change":{"apiVersion":"v1","kind":"Pod","name":"a","patch":{"status":{"phase":"Running"}}}}` + "\n"))
	})

	It("lists the objects that exist at a checkpoint", func() {
		gone := change("Pod", "a", history.Object{})
		gone.Change.Deleted = true
		kept := change("Pod", "b", history.Object{"metadata": map[string]any{"resourceVersion": "7"}})
		events, err := read(store(keyed("k"), change("Pod", "a", history.Object{}), kept, gone, history.Event{Checkpoint: &history.Checkpoint{}}))
		Expect(events, err).To(HaveLen(4))
		Expect(events[3].Checkpoint.State).To(Equal([]history.Version{{Ref: kept.Change.Ref, ResourceVersion: "7"}}))
	})

	const header = `{"header":{"format":1}}` + "\n"
	DescribeTable("names what is wrong with a file", func(text, want string) {
		Expect(read(zipped(text))).Error().To(MatchError(ContainSubstring(want)))
	},
		Entry("nothing in it", "", "line 1: EOF"),
		Entry("a newer format", `{"header":{"format":2,"sets":7}}`, "format 2, and this reconbench reads up to format 1: use a newer"),
		Entry("no header", `{"phase":"a"}`, "line 1: a history has one header"),
		Entry("two headers", header+header, "line 2: a history has one header"),
		Entry("half a line", header+`{"phase":`, "line 2: "),
		Entry("a lost line before a patch", header+`{"change":{"kind":"Pod","name":"a","patch":{}}}`, "patches the Pod a, which no line before it holds"),
		Entry("a lost line before a checkpoint", header+`{"checkpoint":{"state":[{"name":"a"}]}}`, "do not lead to its state"),
	)

	It("is not taken for whole when it is cut short anywhere", func() {
		file := store(keyed("k"), history.Event{Phase: "a"}, change("Pod", "a", history.Object{}))
		for size := range len(file) {
			Expect(read(file[:size])).Error().To(HaveOccurred(), "%d of %d bytes", size, len(file))
		}
	})
})

var _ = It("A log keeps the events of many goroutines in the order of their times", func() {
	log := history.NewLog()
	var adders sync.WaitGroup
	for range 8 {
		adders.Go(func() {
			for range 500 {
				log.Add(history.Event{})
			}
		})
	}
	var events []history.Event
	for len(events) < 8*500 {
		Eventually(log.Ready(), "1m", "1ms").Should(Receive())
		events = append(events, log.Take()...)
	}
	adders.Wait()
	Expect(log.Take()).To(BeEmpty())
	for i := range events[1:] {
		Expect(events[i+1].At >= events[i].At).To(BeTrue())
	}
})
