package history

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decoding reads objects so that they share the parts that are equal. So nothing may change an [Object] in place. It is
// safe for concurrent use.
type Decoding struct {
	options json.Options
	// parts holds mappings and lists by their text. It starts afresh once size has passed a megabyte.
	parts sync.Map
	size  atomic.Int64
}

// NewDecoding returns one that accepts the JSON that the apiserver does.
func NewDecoding() *Decoding {
	c := &Decoding{}
	c.options = json.JoinOptions(encoding(), jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(json.UnmarshalFromFunc(c.decodeObject)))
	return c
}

// Decoder returns a decoder for [json.UnmarshalDecode].
func (c *Decoding) Decoder(r io.Reader) *jsontext.Decoder { return jsontext.NewDecoder(r, c.options) }

// decodeObject gives in one pass the values that client-go gives after several, with whole numbers whole. It skips
// managedFields, which no rule sees and which are about half of an object.
func (c *Decoding) decodeObject(d *jsontext.Decoder, o *Object) error {
	value, err := c.decodeValue(d, "metadata", "managedFields")
	if *o, _ = value.(map[string]any); err == nil && *o == nil {
		return errors.New("expected a JSON object")
	}
	return err
}

// decodePart gives the value that it gave before for the same text. As a map, a part takes ten times the room of its
// text, and most of an object is like that of its siblings and of its last version.
func (c *Decoding) decodePart(d *jsontext.Decoder) (any, error) {
	if kind := d.PeekKind(); kind != '{' && kind != '[' {
		return c.decodeValue(d)
	}
	text, err := d.ReadValue()
	if part, known := c.parts.Load(string(text)); known || err != nil {
		return part, err
	}
	if c.size.Add(int64(len(text))) > 1<<20 {
		c.size.Store(0)
		c.parts.Clear()
	}
	part, err := c.decodeValue(c.Decoder(bytes.NewBuffer(text)))
	if err == nil {
		c.parts.Store(string(text), part)
	}
	return part, err
}

// decodeValue leaves out the entry at a path.
func (c *Decoding) decodeValue(d *jsontext.Decoder, skip ...string) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return c.decodeEntries(d, skip)
	case '[':
		items := []any{}
		for d.PeekKind() != ']' {
			item, err := c.decodePart(d)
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

func (c *Decoding) decodeEntries(d *jsontext.Decoder, skip []string) (map[string]any, error) {
	entries := map[string]any{}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return entries, err
		}
		switch key := token.String(); {
		case len(skip) == 0 || key != skip[0]:
			entries[key], err = c.decodePart(d)
		case len(skip) > 1:
			entries[key], err = c.decodeValue(d, skip[1:]...)
		default:
			err = d.SkipValue()
		}
		if err != nil {
			return nil, err
		}
	}
}
