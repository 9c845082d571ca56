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
)

// Shorter values cannot be told from ordinary text. A metric's labels need more, since a common word such
// as "error" is one of their values, and the analysis reads those.
const (
	shortestInLog   = 4
	shortestInLabel = 8
)

// redactor keeps credentials and the values of a subject's variables out of what a trial stores.
type redactor struct {
	mu sync.Mutex
	// names says what to write in place of each value.
	names map[string]string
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

func (r *redactor) replacer(shortest int) *strings.Replacer {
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
	return strings.NewReplacer(pairs...)
}

func (r *redactor) log(text []byte) []byte {
	return []byte(r.replacer(shortestInLog).Replace(string(text)))
}

// message is for the harness's own sentences, which can hold a label or a URL of the subject's.
func (r *redactor) message(text string) string { return r.replacer(shortestInLabel).Replace(text) }

var quoted = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)

// labels replaces inside quotes only, so that a scrape or a JSON document still parses.
func (r *redactor) labels(text []byte) []byte {
	replacer := r.replacer(shortestInLabel)
	if whole := string(text); replacer.Replace(whole) == whole {
		return text // Most hold no secret, and the search for quotes is slow.
	}
	return quoted.ReplaceAllFunc(text, func(value []byte) []byte {
		return []byte(`"` + replacer.Replace(string(value[1:len(value)-1])) + `"`)
	})
}
