package yamlfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/lists"
)

// MistakeError is a mistake in a manifest by which a part of it would be lost without a word.
type MistakeError struct{ error }

// vitalKeys decide how a subject runs. An unknown key that is like one of them is a mistake. Any other may be one of
// a later Kubernetes.
var vitalKeys = strings.Fields(`metadata spec template containers command args env envFrom value valueFrom volumes volumeMounts
	mountPath serviceAccountName data stringData rules verbs apiGroups subjects roleRef webhooks versions subresources schema`)

var kindName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

// check finds what Kubernetes' decoder would drop. That knows no lines, so the text is parsed once more.
func (r ManifestReader) check(name string, data []byte) error {
	text := sourceOf(data)
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF), err != nil && isJSON(data): // YAML lacks JSON's streams, and some of its escapes.
			return nil
		case err != nil && strings.Contains(err.Error(), "<document start>"):
			var before int // The parser names the line before.
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &before)
			return MistakeError{fmt.Errorf("%s:%d: the document has ended before this: correct the indentation, or put --- between two objects", name, before+1)}
		case err != nil:
			return syntaxError(name, text, err)
		}
		if err := r.checkDocument(&expander{file: name, source: text, manifest: true}, document.Content[0]); err != nil {
			return MistakeError{err}
		}
	}
}

func isJSON(data []byte) bool {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		if err := decoder.Decode(&json.RawMessage{}); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// checkDocument leaves alone one that was never meant as an object.
func (r ManifestReader) checkDocument(x *expander, document *yaml.Node) error {
	n, err := x.expand(document, 0)
	if err != nil || cmp.Or(n.Get("kind"), n.Get("apiVersion"), n.Get("metadata")) == nil {
		return err
	}
	if err := checkCharacters(n); err != nil || n.Get("kind") == nil && (n.Get("apiVersion") == nil || n.Get("metadata") == nil) {
		return err
	}
	return r.checkObject(n)
}

func (r ManifestReader) checkObject(n *Node) error {
	for i, entry := range n.Items {
		if first := earlier(n, i); first != nil && (entry.Key == "apiVersion" || entry.Key == "kind") {
			return entry.Errorf("the key %q is already set on line %d: put --- between two objects", entry.Key, first.Line)
		}
		if meant := nearest(entry.Key, []string{"apiVersion", "kind"}); meant != "" && meant != entry.Key && n.Get(meant) == nil {
			return entry.Errorf("unknown key %q (did you mean %q?)", entry.Key, meant)
		}
	}
	kind, version := n.Get("kind"), cmp.Or(n.Get("apiVersion"), &Node{})
	if kind == nil {
		return n.Errorf("this object has no kind")
	}
	types := r.typesOf(version.Text)
	if meant := nearest(kind.Text, slices.Collect(maps.Keys(types))); meant != "" && meant != kind.Text {
		return kind.Errorf("%s has no kind %q (did you mean %q?)", version.Text, kind.Text, meant)
	}
	if version.Text != "" && !kindName.MatchString(kind.Text) {
		return kind.Errorf("%.80q is not a kind's name: use ASCII letters and digits", kind.Text)
	}
	if items := n.Get("items"); items != nil && kind.Text == "List" {
		for _, item := range items.Items {
			if err := r.checkObject(item); err != nil {
				return err
			}
		}
		return nil
	}
	if r.Kinds != nil && !slices.Contains(r.Kinds, kind.Text) {
		return nil
	}
	return r.checkValue(n, types[kind.Text], "the "+kind.Text)
}

// typesOf returns the kinds of an API version. A custom one has no type.
func (r ManifestReader) typesOf(apiVersion string) map[string]reflect.Type {
	version, _ := schema.ParseGroupVersion(apiVersion)
	types := scheme.Scheme.KnownTypes(version)
	if version == apiextensionsv1.SchemeGroupVersion {
		types[crdKind] = reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()
	}
	for _, custom := range r.CustomKinds {
		if custom.Group == version.Group {
			types[custom.Kind] = nil
		}
	}
	return types
}

// checkValue takes a nil type for a value of any shape. within says where the value is.
func (r ManifestReader) checkValue(n *Node, t reflect.Type, within string) error {
	t = plainType(t)
	if err := checkShape(n, t); err != nil {
		return err
	}
	for i, item := range n.Items {
		if first := earlier(n, i); first != nil && !reflect.DeepEqual(first.Plain(), item.Plain()) {
			err := item.Errorf("the key %.80q is already set on line %d: keep one of the two", item.Key, first.Line)
			if n.Key != "labels" && n.Key != "annotations" { // Charts override these by repeating them.
				return err
			}
			r.warn(err)
		}
		itemType, err := r.typeOf(item, t, within)
		if err == nil {
			err = r.checkValue(item, itemType, cmp.Or(item.Key, "an item of "+within))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// plainType is nil for a type that decodes itself, and for a CRD's schema, whose keys need not be Kubernetes' own.
func plainType(t reflect.Type) reflect.Type {
	switch {
	case t == nil, t == reflect.TypeFor[apiextensionsv1.JSONSchemaProps]():
		return nil
	case t.Kind() == reflect.Pointer:
		return plainType(t.Elem())
	case t == reflect.TypeFor[resource.Quantity](), t == reflect.TypeFor[[]byte]():
		return reflect.TypeFor[string]()
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return nil
	}
	return t
}

// checkShape lets an empty value have any shape, as a chart's often has.
func checkShape(n *Node, t reflect.Type) error {
	if t == nil || n.Text == "" && len(n.Items) == 0 {
		return nil
	}
	want := cmp.Or(map[reflect.Kind]Kind{reflect.Struct: Mapping, reflect.Map: Mapping, reflect.Slice: List}[t.Kind()], Scalar)
	if n.Kind != want {
		return n.mismatch(map[Kind]string{Scalar: "a single value", List: "a list", Mapping: "a mapping"}[want])
	}
	if t == reflect.TypeFor[corev1.Container]() && n.Get("name") == nil {
		return n.Errorf("this container has no name: if its keys belong to the one above, remove the dash")
	}
	return nil
}

// typeOf returns the type of an item or an entry of a value of the type t.
func (r ManifestReader) typeOf(item *Node, t reflect.Type, within string) (reflect.Type, error) {
	if t == nil || strings.HasPrefix(item.Key, "$") || strings.HasPrefix(item.Key, "x-") { // A patch's directive, or anchors.
		return nil, nil
	}
	if t.Kind() != reflect.Struct {
		return t.Elem(), nil
	}
	fields := map[string]reflect.Type{}
	addFields(fields, t)
	if field, known := fields[item.Key]; known {
		return field, nil
	}
	switch meant := nearest(item.Key, slices.Collect(maps.Keys(fields))); {
	case slices.Contains(vitalKeys, item.Key):
		return nil, item.Errorf("the key %q does not belong in %s: check its indentation", item.Key, within)
	case slices.Contains(vitalKeys, meant):
		return nil, item.Errorf("unknown key %q in %s (did you mean %q?)", item.Key, within, meant)
	}
	r.warn(item.Errorf("the key %.80q is not known in %s, and has no effect", item.Key, within))
	return nil, nil
}

func addFields(fields map[string]reflect.Type, t reflect.Type) {
	for field := range t.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			fields[key] = field.Type
		} else if field.Anonymous {
			addFields(fields, field.Type)
		}
	}
}

// earlier returns the entry of a mapping whose key the one at i repeats, or nil.
func earlier(n *Node, i int) *Node {
	first, _ := lists.Find(n.Items[:i], func(other *Node) bool { return n.Kind == Mapping && other.Key == n.Items[i].Key })
	return first
}
