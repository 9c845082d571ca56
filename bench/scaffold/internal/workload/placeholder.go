package workload

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/crd"
)

var (
	// blank is what a sample's reader must fill in, as <namespace> or << your host >>.
	blank = regexp.MustCompile(`^<+[\w .:-]+>+$`)
	// blankInName has the forms too that would be a script's or a template's in any other field.
	blankInName = regexp.MustCompile(`<+[\w .:-]+>+|\$\{\w+\}|^\$[A-Z_]+$|\{\{[^{}]+\}\}`)
	notInLabel  = regexp.MustCompile(`[^a-z0-9]+`)
)

// asLabel turns a placeholder's words into a name, so that those who use the same one still agree.
func asLabel(text string) string {
	text = notInLabel.ReplaceAllString(strings.ToLower(text), "-")
	return cmp.Or(strings.Trim(text[:min(len(text), 40)], "-"), "example")
}

// withoutPlaceholders returns a copy of an object with values in their place.
func (l *library) withoutPlaceholders(o *unstructured.Unstructured) *example {
	e := &example{Unstructured: &unstructured.Unstructured{Object: clone(o.Object)}}
	for _, f := range leavesOf(e.Object, cmp.Or(l.resourceOf(o.GroupVersionKind()), &resource{}).schema) {
		if text, _ := f.value.(string); text != "" {
			if value := l.inPlaceOf(text, f, o.GetKind()); value != f.value {
				put(e.Object, f.place, value)
				e.placeholders = slices.Compact(append(e.placeholders, f.String()))
			}
		}
	}
	return e
}

func (l *library) inPlaceOf(text string, f field, kind string) any {
	key, limits := strings.ToLower(f.key()), crd.Limits(f.schema)
	switch isOwn := len(f.path) == 2 && f.path[0] == "metadata"; {
	case key == "namespace" && isOwn && validation.IsDNS1123Label(text) != nil, strings.HasSuffix(key, "namespace") && blankInName.MatchString(text):
		return cmp.Or(l.Namespace, "default")
	case key == "name" && isOwn && !strings.HasPrefix(kind, "Role") && !blankInName.MatchString(text) && validation.IsDNS1123Subdomain(text) != nil:
		return asLabel(text)
	case key == "name" || key == "image" || strings.HasSuffix(f.key(), "Name") && !strings.Contains(text, "{{"):
		return blankInName.ReplaceAllStringFunc(text, asLabel)
	case !blank.MatchString(text):
		return text
	case kind == "Secret" && f.path[0] == "data":
		return base64.StdEncoding.EncodeToString([]byte(asLabel(text)))
	case f.schema.Type != "" && f.schema.Type != "string" || f.schema.XIntOrString || limits.Format+limits.Pattern != "" || len(limits.Enum) > 0 || crd.IsDuration(key):
		return crd.Fill(nil, f.key(), f.schema, 0)
	case strings.HasSuffix(key, "host"):
		return asLabel(text) + ".invalid"
	}
	return asLabel(text)
}
