package history

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Read gives a history's events in order, the header first and each changed object whole. An error ends them.
func Read(from io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		unzipped, err := gzip.NewReader(from)
		if err != nil {
			yield(Event{}, fmt.Errorf("it is no gzip file: %w", err))
			return
		}
		r := reader{lines: jsontext.NewDecoder(unzipped, encoding(), jsontext.AllowDuplicateNames(true)), objects: map[Ref]Object{}}
		for line := 1; ; line++ {
			e, err := r.next(line == 1)
			if errors.Is(err, io.EOF) && line > 1 {
				return
			}
			if err != nil {
				yield(Event{}, fmt.Errorf("line %d: %w", line, err))
				return
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

type reader struct {
	lines   *jsontext.Decoder
	objects map[Ref]Object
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
	case e.Checkpoint != nil && !slices.Equal(e.Checkpoint.State, stateOf(r.objects)):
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
	if r.objects[c.Ref] = c.Object; c.Deleted {
		delete(r.objects, c.Ref)
	}
	return nil
}
