package result

import (
	"slices"

	"github.com/reconbench/reconbench/internal/lists"
)

// Assessment is what a summary's opening rests on, beside its metrics, leaks and caveats.
type Assessment struct {
	// Headlines names the headline rows.
	Headlines []Row `json:"headlines"`
	// MinTrials is how many trials a side it takes for one headline row to reach significance.
	MinTrials int `json:"minTrials"`
	// Sides has an entry for each side, in order.
	Sides []SideAssessment `json:"sides"`
}

// Row names a metric at a phase.
type Row struct {
	Metric string `json:"metric"`
	Phase  string `json:"phase"`
}

// SideAssessment is what holds for a side as a whole.
type SideAssessment struct {
	Side               string  `json:"side"`
	ViolationsPerTrial float64 `json:"violationsPerTrial"`
	// Wrong is set if it has new violations or more than the reference, or a new crash, hot loop or failure to work. Then none of its rows is better.
	Wrong bool `json:"wrong,omitempty"`
	// Forbidden is set if its roles forbid a request, and that is new. Then none is better either.
	Forbidden bool `json:"forbidden,omitempty"`
	// Limited is set if it met a limit of the cluster that the reference did not. Then none is better either.
	Limited bool `json:"limited,omitempty"`
	// LacksMetrics is set if it lacks metrics or profiles that the reference has. Then none is better either.
	LacksMetrics bool `json:"lacksMetrics,omitempty"`
}

// Limited reports whether a side met a limit of the cluster, which may account for its errors and violations.
func (s *Summary) Limited(side string) bool {
	return slices.ContainsFunc(s.Caveats, func(c Caveat) bool {
		return c.Side == side && (c.Kind == CaveatNoApplication || c.Kind == CaveatLoopbackEndpoints)
	})
}

// NeverStarted returns the finding of a side whose controller did not run in most of its trials. Nothing can be said
// for such a side.
func (s *Summary) NeverStarted(side string) (SideFinding, bool) {
	return lists.Find(s.Findings, func(f SideFinding) bool {
		return f.Side == side && f.Kind == FindingNotExercised && !f.Advisory && 2*f.Trials > s.Trials[slices.Index(s.Sides, side)]
	})
}

// Blocker is what a controller waited for, and so never started.
type Blocker struct {
	Cause BlockerCause `json:"cause"`
	// Kind is set for [BlockedByKind], as in "Certificate in cert-manager.io/v1", and Request for [BlockedByRoles].
	Kind    string    `json:"kind,omitempty"`
	Request *Obstacle `json:"request,omitempty"`
}

// BlockerCause says what sort of thing a [Blocker] is.
type BlockerCause string

// A controller can wait for a kind that is not served, a request that is forbidden, any other cache, or a lease.
const (
	BlockedByKind  BlockerCause = "kind"
	BlockedByRoles BlockerCause = "roles"
	BlockedByCache BlockerCause = "cache"
	BlockedByLease BlockerCause = "lease"
)

// MostlyUnrunnable reports whether over half of a hunt's plans could not run, so that finding nothing says little.
func (h *Hunt) MostlyUnrunnable() bool {
	ran := slices.DeleteFunc(slices.Clone(h.Attempts), func(a Attempt) bool { return a.Outcome == Unrunnable })
	return 2*len(ran) < len(h.Attempts)
}
