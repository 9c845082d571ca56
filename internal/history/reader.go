package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconbench/reconbench/internal/lists"
)

// Read gives a history's events in order, the header first and each changed object whole. An error ends them.
func Read(from io.Reader) iter.Seq2[Event, error] {
	return events(from, func(unzipped io.Reader, yield func(Event) bool) error {
		r := reader{lines: NewDecoding().Decoder(unzipped), objects: snapshot{}}
		for line := 1; ; line++ {
			switch e, err := r.next(line == 1); {
			case errors.Is(err, io.EOF) && line > 1:
				return nil
			case err != nil:
				return fmt.Errorf("line %d: %w", line, err)
			case !yield(e):
				return nil
			}
		}
	})
}

// Skim gives the events of a history that have one of some fields, at any depth, but no changes. It is several times
// faster than [Read], because it decodes little else.
func Skim(from io.Reader, fields ...string) iter.Seq2[Event, error] {
	keys := lists.Map(fields, func(field string) []byte { return fmt.Appendf(nil, "%q:", field) })
	return events(from, func(unzipped io.Reader, yield func(Event) bool) error {
		lines, decoding := bufio.NewScanner(unzipped), NewDecoding()
		lines.Buffer(nil, math.MaxInt32)
		for lines.Scan() {
			if !slices.ContainsFunc(keys, func(key []byte) bool { return bytes.Contains(lines.Bytes(), key) }) {
				continue
			}
			var e Event
			err := json.Unmarshal(lines.Bytes(), &e, decoding.options)
			if err != nil || e.Change == nil && !yield(e) {
				return err
			}
		}
		return lines.Err()
	})
}

// events gives what decode finds in a gzip file, and then its error if it has one.
func events(from io.Reader, decode func(unzipped io.Reader, yield func(Event) bool) error) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		unzipped, err := gzip.NewReader(from)
		if err != nil {
			yield(Event{}, fmt.Errorf("it is no gzip file: %w", err))
		} else if err := decode(unzipped, func(e Event) bool { return yield(e, nil) }); err != nil {
			yield(Event{}, err)
		}
	}
}

type reader struct {
	lines   *jsontext.Decoder
	objects snapshot
}

func (r reader) next(first bool) (e Event, err error) {
	err = json.UnmarshalDecode(r.lines, &e)
	switch {
	case e.Header != nil && e.Header.Format > Format:
		err = fmt.Errorf("the history is in format %d, and this reconbench reads up to format %d: use a newer reconbench", e.Header.Format, Format)
	case err != nil:
	case first != (e.Header != nil):
		err = errors.New("a history has one header, on its first line")
	case e.Change != nil:
		err = r.restore(e.Change)
	case e.Checkpoint != nil && !slices.Equal(e.Checkpoint.State, r.objects.versions()):
		err = errors.New("the changes before this checkpoint do not lead to its state")
	}
	return e, err
}

func (r reader) restore(c *Change) error {
	if c.Object == nil {
		before, seen := r.objects[c.Ref]
		if !seen {
			return fmt.Errorf("it patches the %s %s, which no line before it holds", c.Kind, c.Name)
		}
		c.Object, c.Patch = applyPatch(before, c.Patch), nil
	}
	r.objects.put(c, c.Object)
	return nil
}
