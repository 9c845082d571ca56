package result

import "time"

// Run is run.json: what was compared, and on what.
type Run struct {
	Format int `json:"format"`
	// Imported is set when the profiles were captured elsewhere. Such a run has no workload and no cluster.
	Imported bool `json:"imported,omitempty"`
	// Command reproduces the run.
	Command []string  `json:"command,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Resumed is when the run was taken up again after an interruption.
	Resumed []time.Time `json:"resumed,omitempty"`
	Sides   []Side      `json:"sides"`
	// Programs has a digest of each side's program file, so that a resumed run measures the same builds.
	Programs []string `json:"programs,omitempty"`
	// Grants has, for each side, the resources that its roles name, such as "deployments.apps".
	Grants   [][]string `json:"grants,omitempty"`
	Workload Workload   `json:"workload"`
	Seed     uint64     `json:"seed"`
	PlanHash string     `json:"planHash,omitempty"`
	// VariesSeed is set if only the first round had that seed and plan, and each later one the next seed.
	VariesSeed bool `json:"variesSeed,omitempty"`
	// Trials is the number planned for each side. An interrupted run holds fewer, and an adaptive one raises it as it goes.
	Trials int `json:"trials"`
	// Adaptive is set if the run adds rounds until its result is known.
	Adaptive *Adaptive `json:"adaptive,omitempty"`
	// Serial is set if trials that were to run at the same time had to run one at a time.
	Serial *Serial `json:"serial,omitempty"`
	// Quick is set if it was asked for one trial a side, and so for no verdict.
	Quick       bool        `json:"quick,omitempty"`
	Environment Environment `json:"environment"`
	// Shard is set when the folder holds only some of the rounds.
	Shard Shard `json:"shard,omitzero"`
	// Merged is set if the rounds were joined from several folders, and so may come from several machines.
	Merged bool `json:"merged,omitempty"`
	// Explores is set if an [Exploration] belongs to the run.
	Explores bool `json:"explores,omitempty"`
	// Gate is kept so that a rebuilt or merged report is judged by the same budgets.
	Gate *Gate `json:"gate,omitempty"`
}

// Checked reports whether an absence of violations means anything: there are rules, or a reference to learn from.
func (r Run) Checked() bool { return !r.Workload.Unchecked || r.Workload.Learned && len(r.Sides) > 1 }

// Side is one subject in a comparison. The first side of a run is the reference.
type Side struct {
	Name string `json:"name"`
	// Revision is the commit it was built from, with a suffix if there were uncommitted edits.
	Revision string `json:"revision,omitempty"`
	// Recipe is a digest of how it is built, set up and run, which tells apart two sides of one name.
	Recipe string `json:"recipe,omitempty"`
	// Model is set for a topology, which is a model and no real program.
	Model bool `json:"model,omitempty"`
	// Processes names them, if it has several.
	Processes []string `json:"processes,omitempty"`
	// Module is the subject's main module, which tells its own code from its libraries.
	Module     string   `json:"module,omitempty"`
	Versions   Versions `json:"versions"`
	GOMAXPROCS int      `json:"gomaxprocs,omitempty"`
	GOGC       int      `json:"gogc,omitempty"`
}

// Versions names what a side was built with and ran against. An empty field is unknown.
type Versions struct {
	Go                string `json:"go,omitempty"`
	ControllerRuntime string `json:"controllerRuntime,omitempty"`
	ClientGo          string `json:"clientGo,omitempty"`
	APIServer         string `json:"apiserver,omitempty"`
	Etcd              string `json:"etcd,omitempty"`
}

// Workload identifies the workload behind the plan.
type Workload struct {
	Name   string            `json:"name"`
	Params map[string]string `json:"params,omitempty"`
	Phases []string          `json:"phases"`
	// Unchecked is set when the workload has no rule. Learned is set if the sides may be held to the reference.
	Unchecked bool `json:"unchecked,omitempty"`
	Learned   bool `json:"learned,omitempty"`
	// FailOn is what makes the run fail with no gate.
	FailOn []Failure `json:"failOn,omitempty"`
}

// Failure is a sort of thing that a workload can fail on.
type Failure string

// The failures. A panic includes any exit that the harness did not cause.
const (
	FailViolation Failure = "violation"
	FailPanic     Failure = "panic"
	FailLoop      Failure = "loop"
)

// Failed is a side that has shown a [Failure] in some Trials.
type Failed struct {
	Side   string  `json:"side"`
	On     Failure `json:"on"`
	Trials int     `json:"trials"`
}

// Environment describes the machine and the harness.
type Environment struct {
	Harness string `json:"harness,omitempty"`
	OS      string `json:"os,omitempty"`
	Arch    string `json:"arch,omitempty"`
	CPUs    int    `json:"cpus,omitempty"`
	// Controllers says what rolled out Deployments and collected garbage.
	Controllers string `json:"controllers,omitempty"`
	// Sandbox is the kind that the subjects ran in, or empty for a run of a release that had none.
	Sandbox string `json:"sandbox,omitempty"`
}

// Shard is part Index, counted from 1, of a run whose rounds are split into Count parts. Zero is the whole run.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}
