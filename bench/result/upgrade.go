package result

// Upgrade is what happened as the head took over the base's objects.
type Upgrade struct {
	// Objects existed at the takeover. Restarted counts those whose Pods restart, and Fields has the causes.
	Objects   int      `json:"objects"`
	Restarted int      `json:"restarted"`
	Fields    []string `json:"fields"`
	// Takeover is the cost of the upgrade, and Restart that of a restart of the base.
	Takeover Takeover `json:"takeover"`
	Restart  Takeover `json:"restart"`
	// Seconds is how long all its trials took. Limit says why it was not tried, or only in part.
	Seconds float64 `json:"seconds"`
	Limit   string  `json:"limit,omitempty"`
	// Unsettled is set if the head did not settle where the base did. That leaves the gate inconclusive.
	Unsettled bool `json:"unsettled,omitempty"`
}

// Takeover is the time from the start of a process to its last request before it settled, and the number of its requests.
type Takeover struct {
	Seconds  float64 `json:"seconds"`
	Requests int     `json:"requests"`
}

// Stage is the part of an upgrade that shows a [CaseFinding].
type Stage string

// The stages. A restart is of the head, with objects that it made itself.
const (
	StageCRD      Stage = "crd"
	StageUpgrade  Stage = "upgrade"
	StageRestart  Stage = "restart"
	StageRollback Stage = "rollback"
)

// What a takeover can do to a child: replace its Pods, delete it and make it again, or leave it beside its successor.
const (
	EffectRestarted = "restarted"
	EffectRebuilt   = "rebuilt"
	EffectLeft      = "left"
)

// The kinds of violation that only the reference can show: data or a credential that a takeover lost, and a child that cannot work.
const (
	Destroyed = "destroyed"
	Broken    = "broken"
)
