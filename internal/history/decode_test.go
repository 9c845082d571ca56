package history_test

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing/iotest"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/internal/history"
)

// nextEvent reads an entry of a watch's body.
func nextEvent(d *jsontext.Decoder) (kind string, object map[string]any, err error) {
	var event struct {
		Type   string         `json:"type"`
		Object history.Object `json:"object"`
	}
	if err := jsonv2.UnmarshalDecode(d, &event); err != nil {
		return "", nil, err
	}
	return event.Type, event.Object, nil
}

func jsonObjects(depth int) *rapid.Generator[map[string]any] {
	values := []*rapid.Generator[any]{
		rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Uint64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
	}
	if depth > 0 {
		inner := jsonObjects(depth - 1).AsAny()
		values = append(values, inner, inner, inner, rapid.SliceOfN(rapid.OneOf(inner, values[1]), 0, 3).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"metadata", "managedFields", "object", "é\"<"}), rapid.OneOf(values...), 0, 4)
}

var _ = Describe("A watch's decoder", func() {
	It("gives what client-go gives, less the object's own managedFields, however the bytes arrive", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g, sent := NewWithT(t), rapid.SliceOfN(jsonObjects(3), 1, 3).Draw(t, "objects")
			var stream bytes.Buffer
			decoded := history.NewDecoding().Decoder(iotest.OneByteReader(&stream))
			for _, object := range sent {
				data, err := json.Marshal(map[string]any{"type": "ADDED", "object": object})
				g.Expect(err).NotTo(HaveOccurred())
				var want map[string]any
				g.Expect(utiljson.Unmarshal(data, &want)).To(Succeed())
				unstructured.RemoveNestedField(want, "object", "metadata", "managedFields")

				stream.Write(append(data, '\n'))
				kind, got, err := nextEvent(decoded)
				g.Expect(kind, err).To(Equal("ADDED"))
				g.Expect(got).To(Equal(want["object"]))
				g.Expect(stream.String()).To(Equal("\n"), "it must not wait for what follows an event")
			}
			g.Expect(nextEvent(decoded)).Error().To(MatchError(io.EOF))
		})
	})

	It("gives objects one copy of a part that they have in common", func() {
		d := history.NewDecoding().Decoder(strings.NewReader(`{"object":{"spec":{"a":{"size":1},"b":1}}} {"object":{"spec":{"a":{"size":1},"b":2}}}`))
		var specs []map[string]any
		for b := range int64(2) {
			_, object, err := nextEvent(d)
			Expect(object["spec"], err).To(Equal(map[string]any{"a": map[string]any{"size": int64(1)}, "b": b + 1}))
			specs = append(specs, object["spec"].(map[string]any))
		}
		Expect(reflect.ValueOf(specs[0]["a"]).Pointer()).To(Equal(reflect.ValueOf(specs[1]["a"]).Pointer()))
	})

	It("refuses an event that is cut short anywhere, or holds no object", func() {
		const event = `{"type":"ADDED","object":{"metadata":{"managedFields":[{}]},"a":[1,"b",{"c":null}]}}`
		bad := []string{`[]`, `{"type":"ADDED","object":null}`}
		for end := range len(event) {
			bad = append(bad, event[:end])
		}
		for _, text := range bad {
			Expect(nextEvent(history.NewDecoding().Decoder(strings.NewReader(text)))).Error().To(HaveOccurred(), text)
		}
	})
})
