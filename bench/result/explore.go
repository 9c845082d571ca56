package result

// The files that the search for cases adds to a result folder.
const (
	// ProfileFile is the coverage of the last side, for `go tool cover`.
	ProfileFile = "reach.out"
	CasesDir    = "cases"
)

// Exploration is explore.json: what ran of an instrumented build, and what the search for cases found.
type Exploration struct {
	Format int `json:"format"`
	// Unmeasured says why there is no Reach, and no search.
	Unmeasured string   `json:"unmeasured,omitempty"`
	Reach      *Reach   `json:"reach,omitempty"`
	Upgrade    *Upgrade `json:"upgrade,omitempty"`
	// Cases is how many were tried. The subject had not settled at some step of Unsettled. Seconds leaves out the builds.
	Cases     int     `json:"cases"`
	Unsettled int     `json:"unsettled,omitempty"`
	Seconds   float64 `json:"seconds"`
	// Unconfirmed counts the faults that showed once, and that there was no time to try again.
	Unconfirmed int `json:"unconfirmed,omitempty"`
	// Limit says why there could be no case.
	Limit    string        `json:"limit,omitempty"`
	Findings []CaseFinding `json:"findings"`
}

// Reach counts the statements of the subject's own module, but for generated ones.
type Reach struct {
	Statements int `json:"statements"`
	Reached    int `json:"reached"`
	// Changed is set in a comparison.
	Changed *ChangedReach `json:"changed,omitempty"`
	// Unreached has the functions with most statements that did not run.
	Unreached []Unreached `json:"unreached,omitempty"`
}

// Unreached is a part of a function. Place is the file:line of its first statement.
type Unreached struct {
	Function   string `json:"function"`
	Place      string `json:"place"`
	Statements int    `json:"statements"`
}

// ChangedReach counts the statements that a change adds or alters, and those that it removes, which ran on the base.
type ChangedReach struct {
	Statements int `json:"statements"`
	Reached    int `json:"reached"`
	// Missed has the file:line of the others. That of a removed one is where the head lacks it.
	Missed []string      `json:"missed"`
	Lines  []ChangedLine `json:"lines,omitempty"`
}

// ChangedLine is the first line of a statement that only one side has.
type ChangedLine struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Removed bool   `json:"removed,omitempty"`
	Ran     bool   `json:"ran"`
}

// CaseStep is a step of a case's story, and the name of its phase.
type CaseStep string

// The steps, in order. The object is created with its input, which is then changed, unset and set again.
const (
	StepCreate CaseStep = "create"
	StepChange CaseStep = "change"
	StepUnset  CaseStep = "unset"
	StepSet    CaseStep = "set"
	StepEvent  CaseStep = "event"
	StepDelete CaseStep = "delete"
	// StepTakeover comes after the create, in the trials of an upgrade.
	StepTakeover CaseStep = "takeover"
)

// CaseEvent is something that happens to a case's object.
type CaseEvent string

// The events. A long name holds throughout, and a request is refused at the create.
const (
	EventRecreate     CaseEvent = "recreate"
	EventLongName     CaseEvent = "long-name"
	EventDeletePods   CaseEvent = "delete-pods"
	EventFailPods     CaseEvent = "fail-pods"
	EventRestartPods  CaseEvent = "restart-pods"
	EventStallPods    CaseEvent = "stall-pods"
	EventScale        CaseEvent = "scale"
	EventInject       CaseEvent = "inject"
	EventChangeSecret CaseEvent = "change-secret"
	EventDeleteSecret CaseEvent = "delete-secret"
	EventNamesake     CaseEvent = "namesake"
	EventRemoveNode   CaseEvent = "remove-node"
	EventRefuse       CaseEvent = "refuse"
)

// The kinds of [CaseFinding] beside those of a violation.
const (
	CasePanic   = "panic"
	CaseError   = "error"
	CaseLoop    = "loop"
	CaseRequeue = "requeue"
	// CaseRefused is an existing object that the apiserver refuses, and CaseAborted a takeover that does not complete.
	CaseRefused = "refused"
	CaseAborted = "aborted"
)

// CaseFinding is something that a case shows each time that it runs.
type CaseFinding struct {
	// Kind is that of a violation, or one of those above. It is empty for a behaviour change.
	Kind string `json:"kind,omitempty"`
	// Name is what a gate accepts it by, as in [BehaviourChange].
	Name string `json:"name"`
	// Object is the kind of the case's object, and Input the smallest change to the workload's that shows it.
	Object string      `json:"object"`
	Input  []CaseInput `json:"input"`
	Event  CaseEvent   `json:"event,omitempty"`
	// Request is the one that [EventRefuse] refuses.
	Request string `json:"request,omitempty"`
	// Step is empty if the trial does not show when it came.
	Step CaseStep `json:"step,omitempty"`
	// Reference is the value on the base, or with Alone that of a new object. Value is the last side's.
	Reference string `json:"reference,omitempty"`
	Value     string `json:"value,omitempty"`
	Alone     bool   `json:"alone,omitempty"`
	// Stage is set for what an upgrade shows. It shows in some Objects, such as Example, and perhaps as an Effect.
	// For a CRD, Effect is a keyword of the schema or "removed", and Objects counts the fields that changed alike.
	Stage   Stage  `json:"stage,omitempty"`
	Effect  string `json:"effect,omitempty"`
	Objects int    `json:"objects,omitempty"`
	Example string `json:"example,omitempty"`
	// Frame is where a panic came from.
	Frame string `json:"frame,omitempty"`
	// Workload repeats it. It is a path from the result folder.
	Workload string `json:"workload"`
	// Accepted is set in a summary if the gate names it.
	Accepted bool `json:"accepted,omitempty"`
}

// Acceptable reports whether a gate can accept it.
func (f CaseFinding) Acceptable() bool {
	return f.Kind != CasePanic && f.Kind != CaseLoop || f.Stage == StageRollback
}

// CaseFindings returns what the cases show of the last side.
func (s *Summary) CaseFindings() []CaseFinding {
	if s.Exploration == nil {
		return nil
	}
	return s.Exploration.Findings
}

// CaseInput is a field with its first and its second value, in JSON. Value is null for one that is left out.
type CaseInput struct {
	Field string `json:"field"`
	Value string `json:"value"`
	Then  string `json:"then,omitempty"`
}
