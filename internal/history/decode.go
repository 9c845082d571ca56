package history

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

// NewDecoder returns a decoder that accepts the JSON that the apiserver does.
func NewDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// UnmarshalJSONFrom gives in one pass the values that client-go gives after several, with whole numbers whole. It skips
// managedFields, which no rule sees and which are about half of an object. Objects share the parts that are equal.
func (o *Object) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := decodeValue(d, "metadata", "managedFields")
	if *o, _ = value.(map[string]any); err == nil && *o == nil {
		return errors.New("expected a JSON object")
	}
	return err
}

// parts holds mappings and lists by their text, for all decoders, so that the trials of a run share them too. It starts
// afresh once partsSize has passed a megabyte.
var (
	parts     sync.Map
	partsSize atomic.Int64
)

// decodePart gives the value that it gave before for the same text. As a map, a part takes ten times the room of its
// text, and most of an object is like that of its siblings and of its last version.
func decodePart(d *jsontext.Decoder) (any, error) {
	if kind := d.PeekKind(); kind != '{' && kind != '[' {
		return decodeValue(d)
	}
	text, err := d.ReadValue()
	if part, known := parts.Load(string(text)); known || err != nil {
		return part, err
	}
	if partsSize.Add(int64(len(text))) > 1<<20 {
		partsSize.Store(0)
		parts.Clear()
	}
	part, err := decodeValue(NewDecoder(bytes.NewBuffer(text)))
	if err == nil {
		parts.Store(string(text), part)
	}
	return part, err
}

// decodeValue leaves out the entry at a path.
func decodeValue(d *jsontext.Decoder, skip ...string) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return decodeEntries(d, skip)
	case '[':
		items := []any{}
		for d.PeekKind() != ']' {
			item, err := decodePart(d)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err := d.ReadToken()
		return items, err
	case '"':
		return token.String(), nil
	case '0':
		if whole, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			return whole, nil
		}
		return token.Float(), nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func decodeEntries(d *jsontext.Decoder, skip []string) (map[string]any, error) {
	entries := map[string]any{}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return entries, err
		}
		switch key := token.String(); {
		case len(skip) == 0 || key != skip[0]:
			entries[key], err = decodePart(d)
		case len(skip) > 1:
			entries[key], err = decodeValue(d, skip[1:]...)
		default:
			err = d.SkipValue()
		}
		if err != nil {
			return nil, err
		}
	}
}
