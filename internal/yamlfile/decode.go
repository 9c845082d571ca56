package yamlfile

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Decode fills the value that target points to, and leaves alone what is absent or null.
//
// It takes structs, maps with string keys, slices, pointers, strings, bools, ints, finite floats, durations, label
// selectors and any [encoding.TextUnmarshaler]. A *Node gets the node itself, for later errors or free-form content, as
// does a [Named]. A struct's fields are tagged `yaml:"key"` or `yaml:"key,required"`, and `oneof:"a b"` limits a string.
// Unknown keys are errors, except those that start with x-, which may hold anchors.
func (n *Node) Decode(target any) error { return Decoder(nil).Decode(n, target) }

// Decoder gives the text to read in place of each scalar's. It may be nil.
type Decoder func(*Node) (string, error)

// Decode is [Node.Decode] with those texts.
func (d Decoder) Decode(n *Node, target any) error {
	return d.decode(n, reflect.ValueOf(target).Elem())
}

func (d Decoder) decode(n *Node, v reflect.Value) error {
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case v.Type() == reflect.TypeFor[*Node]():
		v.Set(reflect.ValueOf(n))
		return nil
	case isText:
		return d.decodeScalar(n, v)
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem())
	case reflect.Struct:
		return d.decodeStruct(n, v)
	case reflect.Map:
		return d.decodeMap(n, v)
	case reflect.Slice:
		return d.decodeSlice(n, v)
	default:
		return d.decodeScalar(n, v)
	}
}

func (d Decoder) decodeStruct(n *Node, v reflect.Value) error {
	fields := map[string]reflect.StructField{}
	var missing error
	for _, field := range reflect.VisibleFields(v.Type()) {
		key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" && key != "-" {
			fields[key] = field
		}
		if option == "required" && n.Get(key) == nil && missing == nil {
			missing = n.Errorf("the key %q is missing", key)
		}
	}
	if named, ok := v.Addr().Interface().(Entry); ok {
		if *named.Origin() = (Named{n.Key, n}); len(fields) == 0 {
			return nil
		}
	}
	if n.Kind != Mapping {
		return n.mismatch("a mapping")
	}
	for _, entry := range n.Items {
		field, known := fields[entry.Key]
		if !known && strings.HasPrefix(entry.Key, "x-") {
			continue
		}
		if !known {
			return entry.Errorf("%w", Unknown("key", entry.Key, slices.Collect(maps.Keys(fields))))
		}
		value := v.FieldByIndex(field.Index)
		if err := d.decode(entry, value); err != nil {
			return err
		}
		if valid := strings.Fields(field.Tag.Get("oneof")); len(valid) > 0 && entry.Kind != Null && !slices.Contains(valid, value.String()) {
			return entry.Errorf("%w", Unknown(entry.Key, value.String(), valid))
		}
	}
	return missing
}

func (d Decoder) decodeMap(n *Node, v reflect.Value) error {
	if n.Kind != Mapping {
		return n.mismatch("a mapping")
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range n.Items {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(entry, value); err != nil {
			return err
		}
		if entry.Kind != Null {
			v.SetMapIndex(reflect.ValueOf(entry.Key).Convert(v.Type().Key()), value)
		}
	}
	return nil
}

func (d Decoder) decodeSlice(n *Node, v reflect.Value) error {
	items := n.Items
	switch named := holdsEntries(v); {
	case named && n.Kind != Mapping:
		return n.mismatch("a mapping")
	case named:
		items = slices.DeleteFunc(slices.Clone(items), func(entry *Node) bool { return entry.Kind == Null })
		slices.SortFunc(items, func(a, b *Node) int { return strings.Compare(a.Key, b.Key) })
	case n.Kind != List:
		return n.mismatch("a list")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Kind == Null {
			return item.Errorf("this item of the list is empty")
		}
		if err := d.decode(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d Decoder) decodeScalar(n *Node, v reflect.Value) error {
	if n.Kind != Scalar {
		return n.mismatch("a single value")
	}
	read := *n
	if d != nil {
		var err error
		if read.Text, err = d(n); err != nil {
			return err
		}
	}
	err := setScalar(&read, v)
	if err != nil && read.Text != n.Text {
		return fmt.Errorf("%w (from %s)", err, n.Text)
	}
	return err
}

func setScalar(n *Node, v reflect.Value) error {
	if target, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := target.UnmarshalText([]byte(n.Text)); err != nil {
			return n.Errorf("%w", err)
		}
		return nil
	}
	text := strings.TrimSpace(n.Text)
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	finite := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	switch {
	case v.Kind() == reflect.String:
		v.SetString(n.Text)
	case v.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(text)
		if err != nil {
			return n.mismatch("a duration with a unit, such as 5s")
		}
		v.SetInt(int64(duration))
	case v.Type() == reflect.TypeFor[labels.Selector]():
		selector, err := labels.Parse(text)
		if err != nil {
			return n.Errorf("%w", err)
		}
		v.Set(reflect.ValueOf(selector))
	case v.Kind() == reflect.Bool:
		value, ok := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}[strings.ToLower(text)]
		if !ok {
			return n.mismatch("true or false")
		}
		v.SetBool(value)
	case v.CanInt():
		if !finite || number != math.Trunc(number) || math.Abs(number) >= 1<<53 || v.OverflowInt(int64(number)) {
			return n.mismatch("a whole number within range")
		}
		v.SetInt(int64(number))
	case v.CanFloat():
		if !finite {
			return n.mismatch("a finite number")
		}
		v.SetFloat(number)
	default:
		return n.Errorf("cannot decode into a %s", v.Type())
	}
	return nil
}
