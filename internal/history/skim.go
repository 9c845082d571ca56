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

// Skim gives the events of a history that have one of some fields, at any depth, but no changes. It is several times
// faster than [Read], because it decodes little else.
func Skim(from io.Reader, fields ...string) iter.Seq2[Event, error] {
	var keys [][]byte
	for _, field := range fields {
		keys = append(keys, fmt.Appendf(nil, "%q:", field))
	}
	return func(yield func(Event, error) bool) {
		unzipped, err := gzip.NewReader(from)
		if err != nil {
			yield(Event{}, fmt.Errorf("it is no gzip file: %w", err))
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
				yield(Event{}, err)
				return
			}
			if e.Change == nil && !yield(e, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(Event{}, err)
		}
	}
}
