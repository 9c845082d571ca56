package bench

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads"
)

// DefaultGate bounds the headline rows: tightly where counts repeat, and loosely where a shared machine adds noise.
func DefaultGate() *result.Gate {
	return &result.Gate{Budgets: []result.Budget{
		{Metric: measure.Goroutines, Max: 0.10},
		{Metric: measure.Steady, Max: 0.10},
		{Metric: measure.LiveHeap, Max: 0.10},
		{Metric: measure.Reconciles, Max: 0.10},
		{Metric: measure.Requests, Max: 0.10},
		{Metric: measure.Writes, Max: 0.10},
		{Metric: measure.CPU, Max: 0.25},
		{Metric: measure.P50, Max: 0.25},
		{Metric: measure.P99, Max: 0.50},
	}}
}

type gateFile struct {
	Format        int              `yaml:"format"`
	Informational bool             `yaml:"informational"`
	Behaviour     string           `yaml:"behaviour" oneof:"report fail"`
	Restarts      string           `yaml:"restarts" oneof:"report fail"`
	Rollback      string           `yaml:"rollback" oneof:"report fail"`
	Reach         *share           `yaml:"reach"`
	Accept        []*yamlfile.Node `yaml:"accept"`
	Budgets       []struct {
		Metric string     `yaml:"metric,required"`
		Phase  string     `yaml:"phase"`
		Max    percentage `yaml:"max,required"`
	} `yaml:"budgets"`
}

type costFile struct {
	Metric string      `yaml:"metric,required"`
	Phase  string      `yaml:"phase"`
	Max    *percentage `yaml:"max"`
}

// percentage insists on its sign, because a bare 5 or 0.05 could be meant either way.
type percentage float64

func (p *percentage) UnmarshalText(text []byte) error {
	number, signed := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !signed && value != 0 || !(value >= 0) || math.IsInf(value, 0) {
		return fmt.Errorf("max must be a percentage of zero or more, such as 5%%, not %.40q", text)
	}
	*p = percentage(value / 100)
	return nil
}

// share is a percentage of a whole, or none.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	if string(text) != "none" && ((*percentage)(s).UnmarshalText(text) != nil || *s > 1) {
		return fmt.Errorf("reach must be none, or a percentage up to 100%%, such as 80%%, not %.40q", text)
	}
	return nil
}

// LoadGate reads a gate file for runs of a plan. Without budgets, it has those of [DefaultGate].
// Any error is a mistake in the file.
func LoadGate(path string, plan *workloads.Plan) (*result.Gate, error) {
	var file gateFile
	root, err := yamlfile.Load(path, &file)
	if err != nil {
		return nil, err
	}
	gate := DefaultGate()
	gate.Informational, gate.FailOnBehaviour, gate.Reach = file.Informational, file.Behaviour == "fail", (*float64)(file.Reach)
	gate.FailOnRestarts, gate.FailOnRollback = file.Restarts == "fail", file.Rollback == "fail"
	for _, line := range file.Accept {
		if err := accept(gate, line); err != nil {
			return nil, err
		}
	}
	if file.Budgets != nil {
		gate.Budgets = []result.Budget{}
	}
	phases := append([]string{result.AllPhases}, phaseNames(plan)...)
	// A misspelt pattern would match nothing, and the gate would pass for ever.
	for i, b := range file.Budgets {
		node := root.Get("budgets").Items[i]
		matches := judge.Candidates(b.Metric)
		if len(matches) == 0 {
			return nil, node.Get("metric").Errorf("%w", yamlfile.Unknown("metric", b.Metric, measure.Examples()))
		}
		if b.Phase != "" && !slices.ContainsFunc(phases, func(name string) bool { return result.Matches(b.Phase, name) }) {
			return nil, node.Get("phase").Errorf("%w", yamlfile.Unknown("phase", b.Phase, phases))
		}
		if b.Phase == result.AllPhases && !slices.ContainsFunc(matches, func(name string) bool { return measure.FamilyOf(name).Kind != measure.Level }) {
			return nil, node.Get("phase").Errorf("%s is read at a checkpoint, so it has no phase all: name a phase, or none", b.Metric)
		}
		gate.Budgets = append(gate.Budgets, result.Budget{Metric: b.Metric, Phase: b.Phase, Max: float64(b.Max)})
	}
	return gate, nil
}

// accept adds a line, which is a name or a cost.
func accept(gate *result.Gate, line *yamlfile.Node) error {
	if line == nil || line.Kind != yamlfile.Mapping {
		var name string
		err := line.Decode(&name)
		gate.Accept = append(gate.Accept, strings.Join(strings.Fields(name), " "))
		return err
	}
	var cost costFile
	err := line.Decode(&cost)
	gate.AcceptCosts = append(gate.AcceptCosts, result.Cost{Metric: cost.Metric, Phase: cost.Phase, Max: (*float64)(cost.Max)})
	return err
}

// PullRequestGate returns the gate for a change from one gate to another. It is as strict as either, so that a change
// cannot hide its own fault, and accepts only the lines that the change adds, so that they cannot hide the next one's.
func PullRequestGate(base, head *result.Gate) *result.Gate {
	gate := &result.Gate{
		Informational: base.Informational && head.Informational, FailOnBehaviour: base.FailOnBehaviour || head.FailOnBehaviour,
		FailOnRestarts: base.FailOnRestarts || head.FailOnRestarts, FailOnRollback: base.FailOnRollback || head.FailOnRollback,
		Budgets: head.Budgets, Accept: added(base.Accept, head.Accept), AcceptCosts: added(base.AcceptCosts, head.AcceptCosts),
		Edited: base.Informational != head.Informational || base.FailOnBehaviour != head.FailOnBehaviour || !slices.Equal(base.Budgets, head.Budgets) ||
			base.FailOnRestarts != head.FailOnRestarts || base.FailOnRollback != head.FailOnRollback,
	}
	// No share asks for one statement, which is more than none and less than any other.
	const one = math.SmallestNonzeroFloat64
	if gate.Reach = head.Reach; ptr.Deref(base.Reach, one) > ptr.Deref(head.Reach, one) {
		gate.Reach, gate.Edited = base.Reach, true
	}
	gate.Expired = len(head.Accept) + len(head.AcceptCosts) - len(gate.Accept) - len(gate.AcceptCosts)
	if gate.Edited && len(base.Budgets) > 0 {
		gate.BaseBudgets = base.Budgets
	}
	return gate
}

// added counts a line that is given once more than before, so that a second change can accept the same thing.
func added[T any](before, after []T) (lines []T) {
	before = slices.Clone(before)
	for _, line := range after {
		if i := slices.IndexFunc(before, func(old T) bool { return reflect.DeepEqual(old, line) }); i >= 0 {
			before = slices.Delete(before, i, i+1)
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}
