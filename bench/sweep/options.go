package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// DefaultBound is the bound on p99 convergence for a key whose name says that it is a rate.
const DefaultBound = 5 * time.Second

// Options describes a sweep.
type Options struct {
	// Key names what the points differ in.
	Key string
	// Points are in the order that [Parse] gives their values.
	Points []Point
	// Sides names the sides of every point, as [bench.Options.SideNames] would without the key.
	Sides []string
	// Out is the sweep's folder, which must be absent or empty.
	Out string
	// Resume also accepts an Out that holds a part of the same sweep. Metrics, Bound and SizeFor may differ from before.
	Resume bool
	// Metrics are the ones to fit, as NAME or NAME@PHASE. With none, they are the headlines.
	Metrics []string
	// Bound asks for the capacity: the highest value at which p99 convergence is within it. If it is 0, a key
	// named rate or ...Rate gets DefaultBound.
	Bound time.Duration
	// SizeFor are the numbers of objects to estimate memory and CPU for, if the key adds objects. With none, they
	// are round numbers up to ten times the largest that is measured.
	SizeFor []int
}

// Point is the run for one value. The sweep sets the run's Out and Resume, names the point in its Log, and records
// the Command of the first.
type Point struct {
	Value string
	Run   bench.Options
}

// Validate finds the mistakes, at any point, that can be found without starting anything.
func (o Options) Validate() error {
	if o.Out == "" {
		return errors.New("there is no folder for the result")
	}
	if err := checkValues(o.Key, o.values()); err != nil {
		return err
	}
	for _, p := range o.Points {
		p.Run.Out = o.Out
		err := p.Run.Validate()
		switch {
		case err != nil:
		case len(p.Run.Sides) != len(o.Sides):
			err = fmt.Errorf("there are %d sides, and the sweep names %d", len(p.Run.Sides), len(o.Sides))
		case p.Run.Gate != nil || p.Run.Shard != result.Shard{}:
			err = errors.New("a sweep takes no gate and no shard")
		default:
			err = checkMetrics(o.Metrics, p.Run.Plan)
		}
		if err != nil {
			return fmt.Errorf("at %s=%s: %w", o.Key, p.Value, err)
		}
	}
	switch {
	case len(o.SizeFor) > 0 && slices.Min(o.SizeFor) < 1:
		return fmt.Errorf("a number of objects to size for must be 1 or more, not %d", slices.Min(o.SizeFor))
	case o.Bound < 0:
		return fmt.Errorf("the bound on p99 convergence must be above zero, not %s", o.Bound)
	case o.Bound > 0 && len(o.paced()) == 0:
		return fmt.Errorf("a capacity needs a rate, and no phase of %s sends its operations faster as %s rises", o.Points[0].Run.Plan.Workload, o.Key)
	case o.Bound > 0 && o.Points[0].Run.Plan.Unchecked:
		return fmt.Errorf("a capacity needs convergence times, and the workload %s has no rule", o.Points[0].Run.Plan.Workload)
	}
	return nil
}

func checkMetrics(metrics []string, plan *workloads.Plan) error {
	phases := append([]string{result.AllPhases}, lists.Map(plan.Phases, func(phase workloads.Phase) string { return phase.Name })...)
	for _, metric := range metrics {
		name, phase, hasPhase := strings.Cut(metric, "@")
		switch family := measure.FamilyOf(name); {
		case family.Unit == "":
			return fmt.Errorf("unknown metric %q; the metrics are %s", name, strings.Join(measure.Examples(), ", "))
		case hasPhase && !slices.Contains(phases, phase):
			return fmt.Errorf("unknown phase %q; the phases are %s", phase, strings.Join(phases, ", "))
		case phase == result.AllPhases && family.Kind == measure.Level:
			return fmt.Errorf("%s is read at a checkpoint, so it needs one of the phases %s", name, strings.Join(phases[1:], ", "))
		}
	}
	return nil
}

func (o Options) values() []string {
	return lists.Map(o.Points, func(p Point) string { return p.Value })
}

// paced returns the phases that plan more operations a second at each value than at the one before.
func (o Options) paced() []string {
	if xs, unit := numbers(o.values()); xs == nil || unit != "" {
		return nil
	}
	var names []string
	for _, phase := range o.Points[0].Run.Plan.Phases {
		last, rising := 0.0, true
		for _, p := range o.Points {
			rate := plannedRate(p.Run.Plan, phase.Name)
			last, rising = rate, rising && rate > last
		}
		if rising {
			names = append(names, phase.Name)
		}
	}
	return names
}

func plannedRate(plan *workloads.Plan, name string) float64 {
	for _, phase := range plan.Phases {
		if phase.Name == name && phase.Duration > 0 {
			return float64(phase.Operations) / phase.Duration.Seconds()
		}
	}
	return 0
}

func (o Options) plan() *result.SweepPlan {
	plan := &result.SweepPlan{Command: o.Points[0].Run.RecordedCommand(), Key: o.Key, Values: o.values(), Sides: o.Sides, Metrics: o.Metrics, SizeFor: o.SizeFor}
	plan.PlanHashes = lists.Map(o.Points, func(p Point) string { return p.Run.Plan.Hash() })
	isRate := o.Bound > 0 || o.Key == "rate" || strings.HasSuffix(o.Key, "Rate")
	if paced := o.paced(); isRate && len(paced) > 0 && !o.Points[0].Run.Plan.Unchecked {
		plan.Bound, plan.Paced = cmp.Or(o.Bound, DefaultBound).Seconds(), paced
	}
	return plan
}
