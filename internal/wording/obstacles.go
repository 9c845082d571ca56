package wording

import (
	"fmt"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// mostRequests is how many a sentence names.
const mostRequests = 4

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
	names := each(requests, Request)
	if len(names) > mostRequests {
		names = append(names[:mostRequests-1], prose.Count(len(names)-mostRequests+1, "other request"))
	}
	return List(names)
}

func forbidden(f result.SideFinding, trials int) result.SideFinding {
	o := *f.Request
	where := ""
	if o.Namespace != "" {
		where = ", first in the namespace " + o.Namespace
	}
	when := fmt.Sprintf("in %d of %s", f.Trials, prose.Count(trials, "trial"))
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

// forbiddenSides has a sentence for each side with forbidden requests that are new, or else for each with others.
func (s summary) forbiddenSides(isNew bool) []string {
	var sentences []string
	for _, side := range s.Sides {
		var requests []result.Obstacle
		for _, f := range s.Findings {
			if f.Side == side && f.Kind == result.FindingRBAC && f.New == isNew && f.Request != nil {
				requests = append(requests, *f.Request)
			}
		}
		switch {
		case len(requests) == 0:
		case isNew:
			sentences = append(sentences, fmt.Sprintf("%s is wrong: unlike %s it is forbidden by its roles to %s, so none of its figures counts as better.",
				side, s.Sides[0], Requests(requests)))
		default:
			sentences = append(sentences, fmt.Sprintf("%s is forbidden by its roles to %s.", side, Requests(requests)))
		}
	}
	return sentences
}

// clusterLimits says which sides were held up by what the cluster does not simulate.
func (s summary) clusterLimits() []string {
	var sentences []string
	say := func(kind result.CaveatKind, format string) {
		var sides []string
		for _, c := range s.Caveats {
			if c.Kind == kind {
				sides = append(sides, c.Side)
			}
		}
		if len(sides) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, List(sides)))
		}
	}
	say(result.CaveatNoApplication, "No real application runs here, so %s could be measured only up to the point of needing it.")
	say(result.CaveatLoopbackEndpoints, "Pods' addresses are on loopback here, so %s could not store them in endpoints.")
	return sentences
}

func (s summary) metLimit(side string) bool {
	return slices.ContainsFunc(s.Caveats, func(c result.Caveat) bool {
		return c.Side == side && (c.Kind == result.CaveatNoApplication || c.Kind == result.CaveatLoopbackEndpoints)
	})
}

func noApplication(c result.Caveat, trials string) string {
	var signs []string
	if c.Request != nil {
		signs = append(signs, "asked to "+Request(*c.Request))
	}
	if c.Detail != "" {
		signs = append(signs, "failed to reach "+c.Detail)
	}
	if c.Function != "" {
		signs = append(signs, "waited for a connection in "+c.Function)
	}
	return fmt.Sprintf("%s waits for its real application in %d of %s: it %s, and no container runs here. %s",
		c.Side, c.Count, trials, List(signs), notItsFault)
}

func loopbackEndpoints(c result.Caveat, trials string) string {
	what := "store endpoints"
	if c.Request != nil {
		what = Request(*c.Request)
	}
	return fmt.Sprintf("%s could not %s in %d of %s: Pods' addresses are on loopback here, which the apiserver refuses in endpoints. %s",
		c.Side, what, c.Count, trials, notItsFault)
}

const notItsFault = "It is measured up to that point, and errors, time-outs and violations that follow from it are not its fault."
