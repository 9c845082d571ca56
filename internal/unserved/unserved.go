// Package unserved finds the kinds that a subject needs and its cluster does not serve.
package unserved

import (
	"cmp"
	"iter"
	"net/http"
	"regexp"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

// Kind is an API version with a kind or a resource, or with neither if the subject did not say which it wants.
type Kind struct{ Group, Version, Kind, Resource string }

func (k Kind) String() string {
	return cmp.Or(k.Kind, k.Resource, "a kind") + " in " + strings.TrimPrefix(k.Group+"/"+k.Version, "/")
}

// Need is a kind that a subject does not do without.
type Need struct {
	Kind
	// Blocks is set if a controller does not start for lack of it. Otherwise only reconciles fail.
	Blocks bool
}

// A client that asks discovery first never sends a request for the kind, so only its log has the name.
var (
	noKind    = regexp.MustCompile(`no matches for kind \\*"(\w+)\\*" in version \\*"(?:([\w.-]+)/)?(\w+)`)
	noVersion = regexp.MustCompile(`unable to retrieve the complete list of server APIs: ([\w.-]+)/(\w+): (?:the server could not find|no matches for)`)
	waits     = regexp.MustCompile(`should be installed before calling Start|failed to get informer from cache`)
	relists   = regexp.MustCompile(`(?i)failed to (watch|list).*could not find the requested resource`)
)

// InLine returns the kind that a line of a log says is not served.
func InLine(line string) (Kind, bool) {
	if m := noKind.FindStringSubmatch(line); m != nil {
		return Kind{Kind: m[1], Group: m[2], Version: m[3]}, true
	}
	if m := noVersion.FindStringSubmatch(line); m != nil {
		return Kind{Group: m[1], Version: m[2]}, true
	}
	return Kind{}, false
}

// Needs leaves out the kinds that a subject only asks about, to go on without them. One that did not start is taken
// to need the last that it missed, if it waits for no other.
func Needs(log []byte, events iter.Seq2[history.Event, error], started bool) ([]Need, error) {
	var needs []Need
	var last Kind
	informerWaits := relists.Match(log)
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if r := e.Request; r != nil && r.Status == http.StatusNotFound && (r.Verb == "watch" || r.Verb == "list") {
			if last = (Kind{Group: r.Group, Version: r.Version, Resource: r.Resource}); r.Verb == "watch" || informerWaits {
				needs = lists.AppendNew(needs, Need{last, true})
			}
		}
	}
	for line := range strings.Lines(string(log)) {
		if kind, found := InLine(line); found {
			if last = kind; waits.MatchString(line) || strings.Contains(line, "Reconciler error") {
				needs = lists.AppendNew(needs, Need{kind, waits.MatchString(line)})
			}
		}
	}
	if !started && len(needs) == 0 && last != (Kind{}) {
		needs = lists.AppendNew(needs, Need{last, true})
	}
	return needs, nil
}
