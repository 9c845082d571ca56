package fault

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
)

// Trigger says when a [Fault] comes. The zero value is the time of its place in the plan. Any other waits from that
// time for a request of the subject, and holds back the reply until the fault is in force.
type Trigger struct {
	// Verb and Name match any, if empty.
	Verb string `yaml:"verb" oneof:"get list watch create update patch delete deletecollection"`
	// Resource is written as for kubectl: deployments, deployments.apps or deployments/status.
	Resource string `yaml:"resource,required"`
	Name     string `yaml:"name"`
	// Skip is how many matching requests pass first.
	Skip int `yaml:"skip"`
}

// OnRequest reports whether the trigger is a request, and not a time.
func (t Trigger) OnRequest() bool { return t != Trigger{} }

// Matches reports whether a request is of the sort that the trigger waits for.
func (t Trigger) Matches(r history.Request) bool {
	resource, subresource, _ := strings.Cut(t.Resource, "/")
	resource, group, hasGroup := strings.Cut(resource, ".")
	return resource == r.Resource && subresource == r.Subresource && (!hasGroup || group == r.Group) &&
		cmp.Or(t.Verb, r.Verb) == r.Verb && cmp.Or(t.Name, r.Name) == r.Name
}

// String describes the request, as in "create 2 of deployments".
func (t Trigger) String() string {
	text := fmt.Sprintf("%s %d of %s", cmp.Or(t.Verb, "request"), t.Skip+1, t.Resource)
	if t.Name != "" {
		text += " " + t.Name
	}
	return text
}
