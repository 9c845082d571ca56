package trial

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/secret"
)

// redactor keeps credentials and other secret values out of what a trial stores.
type redactor struct{ *history.Secrets }

// newRedactor knows the secrets of the subject's manifests and of the plan's parameters.
func newRedactor(c Config) redactor {
	r := redactor{history.NewSecrets(c.DigestKey)}
	r.Public = c.Public
	for _, v := range slices.Concat(c.Versions...) {
		for _, manifest := range slices.Concat(v.Manifests, v.Own) {
			r.AddGiven(manifest.Object)
		}
	}
	for _, name := range c.Plan.SecretParams {
		for _, value := range append(secret.In(name, c.Plan.Params[name]), c.Plan.Params[name]) {
			if !c.Public.Has(value) {
				r.Add(value, name)
			}
		}
	}
	return r
}

// add takes values, each with a name to write in its place.
func (r redactor) add(names map[string]string) {
	for value, name := range names {
		r.Add(value, name)
	}
}

func (r redactor) shown(c secret.Copy) string {
	if c.Label == "" && !c.IsShort() {
		return r.Digest(c.Text)
	}
	return "[" + cmp.Or(c.Label, "secret") + "]"
}

func (r redactor) log(text []byte) []byte { return []byte(r.Replace(string(text), r.shown)) }

// message is for the harness's own sentences and for labels. Those keep a short setting, since one that is declared
// secret may be a common word such as "error", and the analysis reads them.
func (r redactor) message(text string) string {
	return r.Replace(text, func(c secret.Copy) string {
		if c.Label != "" && c.IsShort() {
			return c.Text
		}
		return r.shown(c)
	})
}

var (
	quoted = regexp.MustCompile(`(\w+=)?"((?:[^"\\\n]|\\.)*)"`)
	// namingLabel matches the labels from which the names of metrics come. `name` is one only on a work queue.
	namingLabel = regexp.MustCompile(`^(controller_runtime_.* (controller|result)|workqueue_.* (controller|name))=$`)
)

// labels replaces inside quotes only, so that a scrape or a JSON document still parses.
func (r redactor) labels(text []byte) []byte {
	if whole := string(text); r.message(whole) == whole {
		return text // Most hold no secret, and the search for quotes is slow.
	}
	var redacted []byte
	for line := range strings.Lines(string(text)) {
		family, _, _ := strings.Cut(line, "{")
		redacted = append(redacted, quoted.ReplaceAllStringFunc(line, func(pair string) string {
			parts := quoted.FindStringSubmatch(pair)
			if namingLabel.MatchString(family + " " + parts[1]) {
				return pair
			}
			return parts[1] + `"` + r.message(parts[2]) + `"`
		})...)
	}
	return redacted
}
