package trial

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconbench/reconbench/internal/history"
)

// Shorter values cannot be told from ordinary text. A metric's labels need more, since a common word such
// as "error" is one of their values, and the analysis reads those.
const (
	shortestInLog   = 4
	shortestInLabel = 8
)

// redactor keeps credentials and other secret values out of what a trial stores.
type redactor struct {
	mu sync.Mutex
	// names says what to write in place of each value.
	names map[string]string
	// secrets has the values of Secrets, once the history has begun.
	secrets *history.Secrets
}

func (r *redactor) add(names map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.names == nil {
		r.names = map[string]string{}
	}
	maps.Copy(r.names, names)
}

func (r *redactor) all() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.names)
}

func (r *redactor) addKubeconfig(kubeconfig []byte) error {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return err
	}
	for _, user := range config.AuthInfos {
		key := user.ClientKeyData
		r.add(map[string]string{user.Token: "credential", string(key): "credential", base64.StdEncoding.EncodeToString(key): "credential"})
	}
	return nil
}

func (r *redactor) replacer(shortest int) func(string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Loggers and metrics escape these characters.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	// The longest comes first, so that a value inside another does not leave the rest of that one behind.
	for _, value := range slices.SortedFunc(maps.Keys(r.names), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		if len(value) >= shortest {
			name := "[" + r.names[value] + "]"
			pairs = append(pairs, value, name, escape.Replace(value), name)
		}
	}
	replace, secrets := strings.NewReplacer(pairs...).Replace, r.secrets
	if secrets == nil {
		return replace
	}
	return func(text string) string { return secrets.Conceal(replace(text)) }
}

func (r *redactor) log(text []byte) []byte {
	if r.secrets != nil {
		for _, value := range r.secrets.ShortValues() {
			r.add(map[string]string{value: "secret"})
		}
	}
	return []byte(r.replacer(shortestInLog)(string(text)))
}

// message is for the harness's own sentences, which can hold a label or a URL of the subject's.
func (r *redactor) message(text string) string { return r.replacer(shortestInLabel)(text) }

var (
	quoted = regexp.MustCompile(`(\w+=)?"((?:[^"\\\n]|\\.)*)"`)
	// namingLabel matches the labels from which the names of metrics come. `name` is one only on a work queue.
	namingLabel = regexp.MustCompile(`^(controller_runtime_.* (controller|result)|workqueue_.* (controller|name))=$`)
)

// labels replaces inside quotes only, so that a scrape or a JSON document still parses.
func (r *redactor) labels(text []byte) []byte {
	replace := r.replacer(shortestInLabel)
	if whole := string(text); replace(whole) == whole {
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
			return parts[1] + `"` + replace(parts[2]) + `"`
		})...)
	}
	return redacted
}
