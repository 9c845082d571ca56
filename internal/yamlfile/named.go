package yamlfile

import "reflect"

// Named is an entry of a mapping whose keys the user chooses. A struct that embeds it keeps the key and the node that it
// was decoded from, and takes a value of any shape if it has no tagged field.
type Named struct {
	Name string
	Node *Node
}

// Origin makes a pointer to a struct that embeds Named an [Entry].
func (n *Named) Origin() *Named { return n }

// Entry is a pointer to a [Named], or to a struct that embeds one. A slice of them is decoded from a mapping, in order
// of key, so that the order in the file changes nothing.
type Entry interface{ Origin() *Named }

func holdsEntries(slice reflect.Value) bool {
	return slice.Type().Elem().Implements(reflect.TypeFor[Entry]())
}

// Find returns the entry of a name that is used at a node. The error lists the names that there are.
func Find[T Entry](at *Node, what, name string, entries []T) (found T, err error) {
	var names []string
	for _, entry := range entries {
		if entry.Origin().Name == name {
			return entry, nil
		}
		names = append(names, entry.Origin().Name)
	}
	return found, at.Errorf("%w", Unknown(what, name, names))
}
