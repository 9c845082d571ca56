package fault

import (
	"bytes"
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
	// About is a text that the request's name, selector or body must contain.
	About string `yaml:"about"`
	// Skip is how many matching requests pass first.
	Skip int `yaml:"skip"`
	// Stored leaves out the requests that change nothing, such as those that meet a conflict.
	Stored bool `yaml:"stored"`
}

// NeverCame follows the description of a fault that waited for a request in vain.
const NeverCame = " (there was no such request)"

// OnRequest reports whether the trigger is a request, and not a time.
func (t Trigger) OnRequest() bool { return t != Trigger{} }

// Matches reports whether a request is of the sort that the trigger waits for. One with no status yet may be stored.
func (t Trigger) Matches(r history.Request) bool {
	resource, subresource, _ := strings.Cut(t.Resource, "/")
	return Names(resource, r.Group, r.Resource) && subresource == r.Subresource &&
		cmp.Or(t.Verb, r.Verb) == r.Verb && cmp.Or(t.Name, r.Name) == r.Name && (!t.Stored || r.Changed || r.Status == 0) && t.IsAbout(r)
}

// IsAbout is the part of [Trigger.Matches] that goes by About.
func (t Trigger) IsAbout(r history.Request) bool {
	return strings.Contains(r.Name, t.About) || strings.Contains(r.LabelSelector, t.About) || bytes.Contains(r.Body, []byte(t.About))
}

// Names reports whether a name such as deployments or deployments.apps stands for a resource.
func Names(name, group, resource string) bool {
	return name == resource || name == resource+"."+group
}

// String describes the request, as in "create 2 of deployments".
func (t Trigger) String() string {
	text := fmt.Sprintf("%s %d of %s", cmp.Or(t.Verb, "request"), t.Skip+1, t.Resource)
	if t.Stored {
		text = "stored " + text
	}
	if t.Name != "" {
		text += " " + t.Name
	}
	if t.About != "" {
		text += " about " + t.About
	}
	return text
}
