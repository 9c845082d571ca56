package workloads

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/secret"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// secretParams goes by text parameters alone: `secrets: 10` is a count.
func secretParams(p *plan.Plan) (names []string) {
	var planned secret.Set
	p.AddSecrets(&planned)
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Values)) {
		if text, ok := p.Spec.Values[name].(string); ok && (len(secret.In(name, text)) > 0 || planned.Reveals(text)) {
			names = append(names, name)
		}
	}
	return names
}

// WithStandIns returns a plan that may be shared: each secret value that is not public has a made-up one of the same
// shape in its place. A plan that has no such value is returned as it is.
func (p *Plan) WithStandIns(public *secret.Public) (*Plan, error) {
	secrets := secret.Set{Public: public}
	p.plan.AddSecrets(&secrets)
	var standIns secret.StandIns
	var edit func(name, text string) string
	edit = func(name, text string) string {
		var body any
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); name != "body" || !json.Valid([]byte(text)) || decoder.Decode(&body) != nil {
			return secrets.Replace(text, func(c secret.Copy) string { return c.Encode(standIns.For(c.Value)) })
		}
		if body, changed := secret.Rewrite("", body, edit); changed {
			data, _ := json.Marshal(body) // It was JSON before.
			return string(data)
		}
		return text
	}
	listed := *p.plan.Spec
	listed.Phases = p.plan.Listed()
	s, err := listed.Rewritten(func(file any) (any, bool) { return secret.Rewrite("", file, edit) })
	if err != nil {
		return nil, fmt.Errorf("putting stand-ins in place of secret values, which git add on the workload avoids: %w", err)
	}
	if s == nil {
		return p, nil
	}
	return p.replan(s)
}
