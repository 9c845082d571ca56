package judge

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// Records returns what the trials recorded.
func Records(trials []*measure.Trial) []result.Trial {
	records := make([]result.Trial, len(trials))
	for i, t := range trials {
		records[i] = t.Record
	}
	return records
}

// Forbidden returns a finding, with no Side filled in, for each permission that a side's roles lack. With no
// reference, none is new.
func Forbidden(reference, side []result.Trial) []result.SideFinding {
	findings, before := countForbidden(side), countForbidden(reference)
	for i := range findings {
		f := &findings[i]
		if known := indexOf(before, *f.Request); known >= 0 {
			f.ReferenceTrials = before[known].Trials
		}
		// Roles do not vary by chance, so one refusal of what the reference is always allowed is enough.
		f.New = f.ReferenceTrials == 0 && wasAllowed(reference, *f.Request) ||
			len(reference) > 0 && SetsApart(f.Trials, len(side), f.ReferenceTrials, len(reference))
	}
	return findings
}

func wasAllowed(trials []result.Trial, o result.Obstacle) bool {
	same := func(r result.Requests) bool {
		return r.Verb == o.Verb && r.Group == cmp.Or(o.Group, result.CoreGroup) && r.Resource == o.Resource &&
			r.Subresource == o.Subresource && r.Status < http.StatusBadRequest
	}
	return slices.ContainsFunc(trials, func(t result.Trial) bool {
		return slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return p.API != nil && slices.ContainsFunc(p.API.Requests, same) })
	})
}

func countForbidden(trials []result.Trial) []result.SideFinding {
	var findings []result.SideFinding
	for _, t := range trials {
		for _, o := range t.Obstacles {
			switch i := indexOf(findings, o); {
			case o.Cause != result.Forbidden:
			case i < 0:
				findings = append(findings, result.SideFinding{Kind: result.FindingRBAC, Trials: 1, Request: &o})
			default:
				findings[i].Trials++
				findings[i].Request.Count += o.Count
			}
		}
	}
	slices.SortFunc(findings, func(x, y result.SideFinding) int {
		a, b := x.Request, y.Request
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Subresource, b.Subresource), cmp.Compare(a.Verb, b.Verb))
	})
	return findings
}

func indexOf(findings []result.SideFinding, o result.Obstacle) int {
	return slices.IndexFunc(findings, func(f result.SideFinding) bool { return f.Request.Like(o) })
}
