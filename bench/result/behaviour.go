package result

// BehaviourChange is a steady difference between a side and the reference that is not known to be wrong.
type BehaviourChange struct {
	Side string `json:"side"`
	// Phase is the first that shows it.
	Phase string `json:"phase"`
	// Name is what a gate accepts it by: "Deployment spec.replicas", "Service", or "watch deployments".
	Name string `json:"name"`
	// Resource is a kind of object. Field is empty if one side lacks the whole object.
	Resource string `json:"resource"`
	Field    string `json:"field"`
	// Effect is set for what a start of the subject did: [EffectRestarted] or [EffectRebuilt].
	Effect string `json:"effect,omitempty"`
	// Verb is set for a kind of request that the side never makes. Resource is then as in the request's path.
	Verb string `json:"verb,omitempty"`
	// Objects differ in every trial, out of Of.
	Objects int     `json:"objects"`
	Of      int     `json:"of"`
	Example Example `json:"example"`
	// Accepted is set if the gate names it. It may then stand for a learned violation.
	Accepted bool `json:"accepted,omitempty"`
}

// VerbReact is the Verb of a [BehaviourChange] for a kind of child whose changes the side no longer follows. Resource is the kind.
const VerbReact = "react to"

// Example is the two values of a [BehaviourChange] in one object, with what is generated masked.
type Example struct {
	Object    string `json:"object,omitempty"`
	Reference string `json:"reference"`
	Value     string `json:"value"`
}

// Crash is a side that panicked, or that ended by itself.
type Crash struct {
	Side string `json:"side"`
	// Trials and ReferenceTrials count the trials that showed it, invalid ones included.
	Trials          int `json:"trials"`
	ReferenceTrials int `json:"referenceTrials,omitempty"`
	// Message is the panic, or else the exit status. Frame is where the subject's own code was, if the log says.
	Message string `json:"message"`
	Frame   string `json:"frame,omitempty"`
	// Recovered is set if the process lived on, and Exited if it ended with no panic.
	Recovered bool `json:"recovered,omitempty"`
	Exited    bool `json:"exited,omitempty"`
	// Log is a path from the result folder.
	Log string `json:"log"`
	// New is set if it sets the side apart from the reference. That fails the gate.
	New bool `json:"new,omitempty"`
}

// Like reports whether two crashes are counted together: both ended the process, or neither did.
func (c Crash) Like(other Crash) bool { return c.Recovered == other.Recovered }
