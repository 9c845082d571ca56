package jsonvalue

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
)

func TestJSONValue(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		NewWithT(t).Expect(seed.Set("1")).To(Succeed())
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "jsonvalue")
}

func objects(depth int) *rapid.Generator[map[string]any] {
	values := []*rapid.Generator[any]{
		rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Uint64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
	}
	if depth > 0 {
		inner := objects(depth - 1).AsAny()
		values = append(values, inner, inner, inner, rapid.SliceOfN(rapid.OneOf(inner, values[1]), 0, 3).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"metadata", "managedFields", "object", "é\"<"}), rapid.OneOf(values...), 0, 4)
}

var _ = Describe("A watch's decoder", func() {
	It("gives what client-go gives, less the object's own managedFields, however the bytes arrive", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g, sent := NewWithT(t), rapid.SliceOfN(objects(3), 1, 3).Draw(t, "objects")
			var stream bytes.Buffer
			decoded := NewDecoder(iotest.OneByteReader(&stream))
			for _, object := range sent {
				data, err := json.Marshal(map[string]any{"type": "ADDED", "object": object})
				g.Expect(err).NotTo(HaveOccurred())
				var want map[string]any
				g.Expect(utiljson.Unmarshal(data, &want)).To(Succeed())
				unstructured.RemoveNestedField(want, "object", "metadata", "managedFields")

				stream.Write(append(data, '\n'))
				kind, got, err := decoded.WatchEvent()
				g.Expect(kind, err).To(Equal("ADDED"))
				g.Expect(got).To(Equal(want["object"]))
				g.Expect(stream.String()).To(Equal("\n"), "it must not wait for what follows an event")
			}
			g.Expect(decoded.WatchEvent()).Error().To(MatchError(io.EOF))
		})
	})

	It("refuses an event that is cut short anywhere, or holds no object", func() {
		const event = `{"type":"ADDED","object":{"metadata":{"managedFields":[{}]},"a":[1,"b",{"c":null}]}}`
		bad := []string{`[]`, `{"type":"ADDED"}`}
		for end := range len(event) {
			bad = append(bad, event[:end])
		}
		for _, text := range bad {
			Expect(NewDecoder(strings.NewReader(text)).WatchEvent()).Error().To(HaveOccurred(), text)
		}
	})
})
