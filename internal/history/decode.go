package history

import (
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// NewDecoder returns a decoder that accepts the JSON that the apiserver does.
func NewDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// UnmarshalJSONFrom gives in one pass the values that client-go gives after several, with whole numbers whole. It skips
// managedFields, which no rule sees and which are about half of an object.
func (o *Object) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := decodeValue(d, "metadata", "managedFields")
	if *o, _ = value.(map[string]any); err == nil && *o == nil {
		return errors.New("expected a JSON object")
	}
	return err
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
			item, err := decodeValue(d)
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
			entries[key], err = decodeValue(d)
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
