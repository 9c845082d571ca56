package yamlfile

import (
	"fmt"
	"reflect"
	"strings"
)

// Encode is the inverse of [Node.Decode] for structs, slices and scalars. It leaves out the fields that are zero.
func Encode(key string, value any) *Node {
	n, v := &Node{Key: key}, reflect.Indirect(reflect.ValueOf(value))
	node, isNode := value.(*Node)
	entry, isEntry := value.(Entry)
	text, isText := value.(fmt.Stringer)
	switch {
	case isNode:
		*n, n.Key = *node, key
	case isEntry:
		return Encode(entry.Origin().Name, entry.Origin().Node)
	case v.Kind() == reflect.Struct:
		n.Kind = Mapping
		for _, field := range reflect.VisibleFields(v.Type()) {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if item := v.FieldByIndex(field.Index); key != "" && !item.IsZero() {
				n.Items = append(n.Items, Encode(key, item.Interface()))
			}
		}
	case isText: // a duration or a selector
		return Encode(key, text.String())
	case v.Kind() == reflect.Slice:
		if n.Kind = List; holdsEntries(v) {
			n.Kind = Mapping
		}
		for _, item := range v.Seq2() {
			n.Items = append(n.Items, Encode("", item.Interface()))
		}
	default:
		n.Kind, n.Value, n.Text = Scalar, v.Interface(), fmt.Sprint(v)
	}
	return n
}
