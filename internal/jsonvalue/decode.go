// Package jsonvalue reads Kubernetes objects from JSON in one pass, to the values that client-go gives after several.
// It skips managedFields, which no rule sees and which are about half of an object.
package jsonvalue

import (
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Decoder reads one value after another.
type Decoder struct{ *jsontext.Decoder }

// NewDecoder returns a Decoder that accepts what the apiserver does.
func NewDecoder(r io.Reader) Decoder {
	return Decoder{jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
}

// Object reads a Kubernetes object.
func (d Decoder) Object() (map[string]any, error) { return d.mapping("metadata", "managedFields") }

// WatchEvent reads the next entry of a watch's body.
func (d Decoder) WatchEvent() (kind string, object map[string]any, err error) {
	event, err := d.mapping("object", "metadata", "managedFields")
	if err != nil {
		return "", nil, err
	}
	kind, _ = event["type"].(string)
	object, ok := event["object"].(map[string]any)
	if !ok {
		return "", nil, errors.New("a watch event holds no object")
	}
	return kind, object, nil
}

// mapping reads a JSON object, without the entry at a path.
func (d Decoder) mapping(skip ...string) (map[string]any, error) {
	value, err := d.value(skip)
	entries, ok := value.(map[string]any)
	if err == nil && !ok {
		err = errors.New("expected a JSON object")
	}
	return entries, err
}

func (d Decoder) value(skip []string) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return d.entries(skip)
	case '[':
		return d.items()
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

func (d Decoder) entries(skip []string) (map[string]any, error) {
	entries := map[string]any{}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return entries, err
		}
		switch key := token.String(); {
		case len(skip) == 0 || key != skip[0]:
			entries[key], err = d.value(nil)
		case len(skip) > 1:
			entries[key], err = d.value(skip[1:])
		default:
			err = d.SkipValue()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (d Decoder) items() ([]any, error) {
	items := []any{}
	for d.PeekKind() != ']' {
		item, err := d.value(nil)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := d.ReadToken()
	return items, err
}
