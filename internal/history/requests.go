package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Requests gives the requests of a history that have one of some fields. It is several times faster than [Read],
// because it decodes little else.
func Requests(from io.Reader, fields ...string) iter.Seq2[Request, error] {
	var keys [][]byte
	for _, field := range fields {
		keys = append(keys, fmt.Appendf(nil, "%q:", field))
	}
	return func(yield func(Request, error) bool) {
		unzipped, err := gzip.NewReader(from)
		if err != nil {
			yield(Request{}, fmt.Errorf("it is no gzip file: %w", err))
			return
		}
		lines := bufio.NewScanner(unzipped)
		lines.Buffer(nil, math.MaxInt32)
		for lines.Scan() {
			if !slices.ContainsFunc(keys, func(key []byte) bool { return bytes.Contains(lines.Bytes(), key) }) {
				continue
			}
			var e Event
			if err := json.Unmarshal(lines.Bytes(), &e, encoding(), jsontext.AllowDuplicateNames(true)); err != nil {
				yield(Request{}, err)
				return
			}
			if e.Request != nil && !yield(*e.Request, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(Request{}, err)
		}
	}
}
