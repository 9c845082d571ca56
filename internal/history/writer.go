package history

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/reconbench/reconbench/internal/lists"
)

// encoding sorts keys, which also helps compression, and writes durations in nanoseconds.
func encoding() json.Options {
	return json.JoinOptions(json.Deterministic(true), jsonv1.FormatDurationAsNano(true), jsontext.AllowInvalidUTF8(true))
}

// Writer streams events as gzipped lines of JSON. It holds the latest state of each object, and no event.
type Writer struct {
	secrets *Secrets
	file    *bufio.Writer
	zipped  *gzip.Writer
	lines   *jsontext.Encoder
	objects snapshot
	err     error

	meter meter
}

// NewWriter returns a Writer, which must be closed.
func NewWriter(to io.Writer, secrets *Secrets) *Writer {
	w := &Writer{secrets: secrets, file: bufio.NewWriterSize(to, 64<<10), objects: snapshot{}}
	w.meter.repeats, w.meter.streaks = map[Ref]int{}, Streaks{}
	w.zipped = gzip.NewWriter(w.file)
	w.lines = jsontext.NewEncoder(w.zipped, encoding())
	return w
}

// Secrets returns the values that the Writer conceals.
func (w *Writer) Secrets() *Secrets { return w.secrets }

// Write stores an event. It first calls judge, which sees the event's true values and whether any will be concealed,
// and may set Unmet and Links. After an error it still calls judge, but stores nothing more.
func (w *Writer) Write(e Event, judge func(*Event)) error {
	var stored Object
	if e.Change != nil {
		stored, e.Change.Concealed = w.secrets.conceal(e.Change.Object)
	}
	judge(&e)
	if w.err != nil {
		return w.err
	}
	switch {
	case e.Header != nil:
		header := *e.Header
		header.Format, header.Key, e.Header = Format, w.secrets.Digest(""), &header
		w.secrets.keepNames(&header)
	case e.Operation != nil:
		w.meter.operation()
	case e.Change != nil:
		w.meter.changed(e.Change, e.At, w.objects[e.Change.Ref], stored)
		e.Change = w.shorten(*e.Change, stored)
	case e.Request != nil:
		request := *e.Request
		for _, value := range request.Secrets {
			w.secrets.AddWrittenValue(value)
		}
		request.LabelSelector, request.FieldSelector = w.secrets.Conceal(request.LabelSelector), w.secrets.Conceal(request.FieldSelector)
		e.Request = &request
	case e.Sent != nil && e.Sent.Refused != "":
		sent := *e.Sent
		sent.Refused, e.Sent = w.secrets.Conceal(sent.Refused), &sent
	case e.Expect != nil:
		expected := *e.Expect
		expected.Value, e.Expect = w.secrets.Conceal(expected.Value), &expected
	case e.Checkpoint != nil:
		w.meter.allowed = 0
		e.Checkpoint = &Checkpoint{ObserverLag: e.Checkpoint.ObserverLag, State: w.objects.versions()}
	}
	for check, reason := range e.Unmet {
		e.Unmet[check] = w.secrets.Conceal(reason)
	}
	for i, link := range e.Links {
		e.Links[i].Error = w.secrets.Conceal(link.Error)
	}
	w.err = json.MarshalEncode(w.lines, &e)
	return w.err
}

// shorten gives an object that was seen before as a patch.
func (w *Writer) shorten(c Change, object Object) *Change {
	c.Object = object
	if before, seen := w.objects[c.Ref]; seen {
		if patch, ok := mergePatch(before, object); ok {
			c.Object, c.Patch = nil, patch
		}
	}
	w.objects.put(&c, object)
	return &c
}

// snapshot holds the latest state of each object that exists.
type snapshot map[Ref]Object

func (s snapshot) put(c *Change, object Object) {
	if s[c.Ref] = object; c.Deleted {
		delete(s, c.Ref)
	}
}

func (s snapshot) versions() []Version {
	refs := slices.SortedFunc(maps.Keys(s), func(a, b Ref) int {
		return cmp.Or(cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return lists.Map(refs, func(ref Ref) Version { return Version{ref, s[ref].Unstructured().GetResourceVersion()} })
}

// Close ends the stream, and returns the first error that there was.
func (w *Writer) Close() error { return cmp.Or(w.err, w.zipped.Close(), w.file.Flush()) }
