package plan

import (
	"encoding/json"
	"maps"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/secret"
)

// AddSecrets learns the secrets in the plan's requests, and in the templates and variables that they come from.
// Watches of two kinds have no order, so a copy may come before its source. A built-in workload has none.
func (p *Plan) AddSecrets(secrets *secret.Set) {
	for _, o := range p.Objects {
		secrets.AddName(o.Name)
		secrets.AddName(o.Namespace)
	}
	for _, phase := range p.Phases {
		for _, e := range phase.Entries {
			var body any
			if e.Op != nil && !e.Op.Object.Set.IsBuiltin() && json.Unmarshal(e.Op.Body, &body) == nil { // A delete has no body.
				addBody(secrets, e.Op.Object.Set.Kind, body)
			}
		}
	}
	for _, set := range p.Spec.Sets {
		if secrets.AddName(set.Name); set.IsBuiltin() {
			continue
		}
		addBody(secrets, set.Kind, set.Template.Node.Plain())
		secrets.AddVariables(set.Node.Get("vars").Plain())
		for _, m := range set.Mutations {
			addBody(secrets, m.Kind, m.Node.Get("patch").Plain())
			secrets.AddVariables(m.Node.Get("set").Plain())
		}
	}
	secrets.AddVariables(p.Spec.Values)
}

// addBody takes an object, a merge patch or a JSON patch.
func addBody(secrets *secret.Set, kind schema.GroupVersionKind, body any) {
	switch body := body.(type) {
	case map[string]any:
		object := maps.Clone(body)
		object["apiVersion"], object["kind"] = kind.ToAPIVersionAndKind()
		secrets.AddGiven(object)
	case []any:
		for _, step := range body {
			step, _ := step.(map[string]any)
			pointer, _ := step["path"].(string)
			field, _, inner := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
			value := step["value"]
			if inner {
				value = map[string]any{path.Base(pointer): value}
			}
			addBody(secrets, kind, map[string]any{field: value})
		}
	}
}
