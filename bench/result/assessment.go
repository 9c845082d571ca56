package result

import "slices"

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
