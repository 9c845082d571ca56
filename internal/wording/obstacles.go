package wording

import (
	"fmt"
	"path"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Request names a verb and a resource as kubectl does, as in "patch deployments.apps/status".
func Request(o result.Obstacle) string {
	resource := o.Resource
	switch {
	case o.Resource == "other" || o.Resource == "discovery":
		resource = "a path that is no resource"
	case o.Group != "":
		resource += "." + o.Group
	}
	return o.Verb + " " + path.Join(resource, o.Subresource)
}

// Requests names the first few, and counts the others.
func Requests(requests []result.Obstacle) string {
	return Few(lists.Map(requests, Request), "other request")
}

func forbidden(f result.SideFinding, trials int) result.SideFinding {
	o := *f.Request
	where := ""
	if o.Namespace != "" {
		where = ", first in the namespace " + o.Namespace
	}
	when := "in " + share(f.Trials, trials, "trial")
	if trials == 0 {
		when = "before it could finish a trial"
	}
	f.Evidence = fmt.Sprintf("Its roles forbid it to %s: %s %s%s.", Request(o), prose.Count(o.Count, "refusal"), when, where)
	switch {
	case o.Resource == "other" || o.Resource == "discovery":
		f.Remedy = "Add the path, which its log may name, to the nonResourceURLs of a ClusterRole of its own."
	case o.Verb == "escalate" || o.Verb == "bind":
		f.Remedy = "It may grant only the permissions that it holds: add those to its own roles."
	default:
		f.Remedy = fmt.Sprintf("Add the rule {apiGroups: [%q], resources: [%s], verbs: [%s]} to a role of its own that applies there.",
			o.Group, path.Join(o.Resource, o.Subresource), o.Verb)
	}
	return f
}

// clusterLimits says which sides were held up by what the cluster does not simulate.
func (s summary) clusterLimits() []string {
	var sentences []string
	say := func(kind result.CaveatKind, format string) {
		if sides := s.sidesWith(func(c result.Caveat) bool { return c.Kind == kind }); len(sides) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, List(sides)))
		}
	}
	say(result.CaveatNoApplication, "No real application runs here, so %s could be measured only up to the point of needing it.")
	say(result.CaveatLoopbackEndpoints, "Pods' addresses are on loopback here, so %s could not store them in endpoints.")
	return sentences
}

func noApplication(c result.Caveat) string {
	sign := "tried to reach it"
	if r := c.Request; r != nil && r.Dialed != "" {
		sign = "dialled " + r.Dialed
	} else if r != nil {
		sign = "asked to " + Request(*r)
	}
	return fmt.Sprintf("%s waits for its real application in %s: it %s, and no container runs here. %s",
		c.Side, share(c.Count, c.Trials, "trial"), sign, notItsFault)
}

func loopbackEndpoints(c result.Caveat) string {
	what := "store endpoints"
	if c.Request != nil {
		what = Request(*c.Request)
	}
	return fmt.Sprintf("%s could not %s in %s: Pods' addresses are on loopback here, which the apiserver refuses in endpoints. %s",
		c.Side, what, share(c.Count, c.Trials, "trial"), notItsFault)
}

const notItsFault = "It is measured up to that point, and errors, time-outs and violations that follow from it are not its fault."
