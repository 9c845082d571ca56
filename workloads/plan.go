package workloads

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/reconbench/reconbench/internal/fault"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// defaultLinger outlasts the delays of a second or two that controllers put before a next step.
const defaultLinger = 2500 * time.Millisecond

// Plan is a workload expanded with a seed. Its fields describe it: changing them does not change what it does.
// For that there is [Plan.With]. Any number of sessions may share one.
type Plan struct {
	Workload string
	Params   map[string]string
	Seed     uint64
	// DeletesNamespaces says that the plan needs a cluster with a namespace controller.
	DeletesNamespaces bool
	// Namespaces and CRDs must exist before a session starts.
	Namespaces []string
	CRDs       []*apiextensionsv1.CustomResourceDefinition
	Phases     []Phase
	// Unchecked is true if no object has a rule. Learned is true if some may be held to what the reference does.
	Unchecked, Learned bool
	// QuietTimeout, if not zero, limits how long a settle waits for the subject and the cluster once the rules hold.
	QuietTimeout time.Duration
	// Linger is how long a trial watches for late work once its last phase has settled.
	Linger time.Duration
	// FailOn names what makes a run fail with no gate: violation, panic or loop.
	FailOn []string
	// Foreign names the sets of which nothing is expected.
	Foreign []string
	// SecretParams names the parameters that are named like a secret, hold a password, or go into a secret value.
	SecretParams []string

	plan *plan.Plan
}

// Phase is a part of a plan that ends at a checkpoint.
type Phase struct {
	Name string
	// Duration is the planned time, a lower bound: it leaves out settling and faults.
	Duration time.Duration
	// Operations is how many it sends.
	Operations int
	// Timeout limits the wait at its checkpoint, and at each settle step.
	Timeout time.Duration
}

// Plan expands the workload. The same seed gives the same plan, byte for byte. Any error is a mistake in the workload.
func (s *Spec) Plan(seed uint64) (*Plan, error) {
	expanded, err := plan.New(s.spec, seed)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Workload: s.spec.Name, Params: maps.Clone(s.spec.Params), Seed: seed,
		Namespaces: slices.Clone(expanded.Namespaces), CRDs: slices.Clone(s.spec.CRDs), DeletesNamespaces: expanded.DeletesNamespaces,
		Unchecked:    !slices.ContainsFunc(expanded.Objects, func(o *plan.Object) bool { return o.Set.Checked() }),
		Learned:      slices.ContainsFunc(expanded.Objects, func(o *plan.Object) bool { return o.Set.Learned }),
		QuietTimeout: s.spec.QuietTimeout, Linger: ptr.Deref(s.spec.Linger, defaultLinger), plan: expanded,
		FailOn: slices.Clone(s.spec.FailOn), SecretParams: secretParams(expanded),
	}
	p.Unchecked = p.Unchecked && !expanded.Expects
	for _, set := range s.spec.Sets {
		if !set.Learned && !set.Judged() && !set.Referred {
			p.Foreign = append(p.Foreign, set.Name)
		}
	}
	for _, phase := range expanded.Phases {
		p.Phases = append(p.Phases, Phase{Name: phase.Name, Duration: phase.Duration, Operations: phase.Operations, Timeout: phase.Timeout})
	}
	return p, nil
}

// Hash returns the SHA-256 of what Print writes, in hex.
func (p *Plan) Hash() string {
	h := sha256.New()
	_ = p.Print(h) // A hash takes any write.
	return hex.EncodeToString(h.Sum(nil))
}

// Print writes the plan as text, one operation a line.
func (p *Plan) Print(w io.Writer) error { return p.plan.Print(w) }

// Upgrades reports whether the plan has a side take over from the reference, which then runs first.
func (p *Plan) Upgrades() bool {
	return slices.ContainsFunc(p.plan.Faults, func(f Fault) bool { return f.Kind == fault.UpgradeSubject })
}

// Faults returns, in order, every fault that the plan will hand to the [Host].
func (p *Plan) Faults() []Fault { return slices.Clone(p.plan.Faults) }
