package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// Defaults of [Options] and [Limits].
const (
	DefaultTrials    = 6
	DefaultMaxLag    = 150 * time.Millisecond
	DefaultMaxRounds = 12
	DefaultMaxTime   = 20 * time.Minute
)

const maxTrials = 1000

// Profile is an optional profile, taken in a side's attribution trial so that it disturbs no statistic.
type Profile string

// The optional profiles. A subject must switch block and mutex sampling on itself: the variable
// RECONBENCH_PROFILE lists the ones that are wanted.
const (
	CPUProfile   Profile = "cpu"
	BlockProfile Profile = "block"
	MutexProfile Profile = "mutex"
)

// ProfileVariable is set for a subject to the optional profiles that will be read, separated by commas.
const ProfileVariable = "RECONBENCH_PROFILE"

// Options describes a comparison.
type Options struct {
	// Sides starts with the reference. A repeated name gets a number.
	Sides []Subject
	Plan  *workloads.Plan
	// Out is the result folder, which must be absent or empty.
	Out string
	// Resume also accepts an Out that holds a part of the same run, and adds the trials that it lacks.
	Resume bool
	// Trials is the number for each side, or 0 for DefaultTrials.
	Trials int
	// Timed, if not 0, is how many of those give timings. The later ones fill the machine, and give the other figures.
	Timed int
	// Adaptive, if set, takes the place of Trials: rounds are added until the result is known, or a limit is reached.
	// Attribution trials then run only if there is something to attribute, or Profiles needs them.
	Adaptive *Limits
	// PlanWithSeed, if set, gives each round after the first a plan with the next seed. It must use Plan's workload.
	PlanWithSeed func(seed uint64) (*workloads.Plan, error)
	// Parallel is how many trials may run at the same time, or [AutoParallel]. 0 is one. The run falls back to one if
	// they disturb each other.
	Parallel int
	// Quick runs one trial a side, and no attribution trial unless Profiles needs one.
	Quick    bool
	Profiles []Profile
	// Trace has a quick run trace requests to their lines in its one trial a side, as an attribution trial would. That
	// adds to the times, CPU time and allocations, so it suits a run that is read for its findings.
	Trace bool
	// MaxLag is the delay of the driver or observer above which a trial is invalid, or 0 for DefaultMaxLag.
	MaxLag time.Duration

	// Gate, if set, is stored with the run and judged by its summary.
	Gate *result.Gate
	// Explores says that the caller goes on with package explore. The gate passes nothing until that has ended.
	Explores bool
	// NoUpgrade keeps package explore from trying the upgrade from the first side to the second.
	NoUpgrade bool
	// Shard runs only a part of the rounds, for [Merge] to join.
	Shard result.Shard

	Binaries    envtest.BinaryOptions
	Controllers envtest.Controllers
	// Follows, if set, is an earlier run that this one will be compared with. A cluster of another version is refused.
	Follows *result.Folder
	// FreshPlanes starts a control plane for every trial, where one would be restored and reused.
	FreshPlanes bool
	// Series, if set, starts the clusters, so that runs one after another can share a control plane. Run sets its
	// Fresh, and the caller closes it.
	Series *envtest.Series
	// Existing, if set, is the cluster to run on, in place of one of the run's own. Controllers then defaults to none.
	Existing *envtest.Existing

	// Command is recorded as the way to reproduce the run.
	Command []string
	// Log, if set, gets a line for each build and install, and the warnings about an existing cluster.
	Log io.Writer
	// Progress, if set, is called as each trial and phase begins, one call at a time.
	Progress func(Progress)

	// sandbox is chosen as the run begins.
	sandbox sandbox.Kind
}

// Limits bounds a run that adds rounds until its result is known. A zero field has its default.
type Limits struct {
	// Rounds also fixes how the error rate is shared out, so a higher limit asks more of each round.
	Rounds int
	// Time is that of the rounds. The first three run in any case.
	Time time.Duration
}

// Validate finds the mistakes that can be found without starting anything.
func (o Options) Validate() error {
	switch {
	case len(o.Sides) == 0:
		return errors.New("there is no side to run")
	case o.Plan == nil:
		return errors.New("there is no plan to run")
	case o.Out == "":
		return errors.New("there is no folder for the result")
	case o.Trials < 0 || o.Trials > maxTrials:
		return fmt.Errorf("trials must be from 1 to %d, not %d", maxTrials, o.Trials)
	case o.Quick && o.Trials > 1:
		return fmt.Errorf("a quick run is one trial a side, not %d: ask for one or the other", o.Trials)
	case o.Adaptive != nil && (o.Trials > 0 || o.Quick || o.Shard != result.Shard{}):
		return errors.New("a run that adds rounds until its result is known cannot also have a number of trials, be quick or be a shard")
	case o.Timed < 0 || o.Timed > 0 && (o.Adaptive != nil || o.Gate != nil):
		return errors.New("a number of timed trials must be at least 1, and needs a fixed number of trials and no gate")
	case o.Adaptive != nil && len(o.Sides) < 2:
		return errors.New("a run that adds rounds until its result is known needs a second side")
	case o.Adaptive != nil && o.Adaptive.Rounds != 0 && (o.Adaptive.Rounds < judge.FirstLook || o.Adaptive.Rounds > maxTrials):
		return fmt.Errorf("the limit of rounds must be from %d to %d, not %d", judge.FirstLook, maxTrials, o.Adaptive.Rounds)
	case o.Adaptive != nil && o.Adaptive.Time < 0:
		return fmt.Errorf("the limit of time must be above zero, not %s", o.Adaptive.Time)
	case o.Parallel < AutoParallel || o.Parallel > maxParallel:
		return fmt.Errorf("from 1 to %d trials can run at the same time, not %d", maxParallel, o.Parallel)
	case o.Trace && !o.Quick:
		return errors.New("only a quick run needs Trace: any other traces requests in its attribution trials")
	case o.Gate != nil && len(o.Sides) < 2:
		return errors.New("a gate needs a second side to judge")
	case o.Shard != result.Shard{} && (o.Shard.Index < 1 || o.Shard.Index > o.Shard.Count):
		return fmt.Errorf("there is no shard %d/%d: they count from 1", o.Shard.Index, o.Shard.Count)
	case o.Shard.Count > o.rounds():
		return fmt.Errorf("%d shards need as many trials a side, and there are %d", o.Shard.Count, o.rounds())
	case o.Plan.DeletesNamespaces && o.Controllers == envtest.None && o.Existing == nil:
		return fmt.Errorf("the workload deletes namespaces, which never go with controllers %q: use %s or %s", envtest.None, envtest.Simulated, envtest.Real)
	case o.Plan.Upgrades() && o.WhyNoUpgrade() != "":
		return fmt.Errorf("the workload's upgrade cannot be tried, because %s", o.WhyNoUpgrade())
	case o.MaxLag < 0:
		return fmt.Errorf("the lag limit must be above zero, not %s", o.MaxLag)
	}
	for _, p := range o.Profiles {
		if p != CPUProfile && p != BlockProfile && p != MutexProfile {
			return fmt.Errorf("unknown profile %q; valid ones: %s, %s, %s", p, CPUProfile, BlockProfile, MutexProfile)
		}
	}
	for _, side := range o.Sides {
		if err := side.validate(); err != nil {
			return err
		}
		if err := side.checkTargets(o.Plan); err != nil {
			return err
		}
	}
	return errors.Join(o.Controllers.Validate(), o.Binaries.Validate(), cmp.Or(o.validateExisting(), o.validateWebhooks()))
}

// WhyNoUpgrade says why the sides cannot take over from the reference, or is empty.
func (o Options) WhyNoUpgrade() string {
	switch {
	case o.Existing != nil:
		return "it would change the CRDs of an existing cluster"
	case slices.ContainsFunc(o.Sides, func(side Subject) bool { return side.programs()[0].namespace() != o.Sides[0].programs()[0].namespace() }):
		return "the sides run in different namespaces"
	}
	return ""
}

// SideNames returns what the sides are called in the result.
func (o Options) SideNames() []string {
	return lists.Map(withDistinctNames(o.Sides), func(side Subject) string { return side.Name })
}

// rounds is how many are planned at the start.
func (o Options) rounds() int {
	switch {
	case o.Quick:
		return 1
	case o.Adaptive != nil:
		return judge.FirstLook
	}
	return cmp.Or(o.Trials, DefaultTrials)
}

// withDistinctNames numbers the repeats of a name: a, a#2, a#3.
func withDistinctNames(sides []Subject) []Subject {
	sides = slices.Clone(sides)
	taken := map[string]bool{}
	for i, side := range sides {
		for n := 2; taken[sides[i].Name]; n++ {
			sides[i].Name = fmt.Sprintf("%s#%d", side.Name, n)
		}
		taken[sides[i].Name] = true
	}
	return sides
}

func (o Options) validateWebhooks() error {
	for _, side := range o.Sides {
		if hooks := side.webhooks(); len(hooks) > 0 && !side.anyProgram(Subject.hasWebhookPort) {
			return fmt.Errorf("the side %s has the webhooks %s, and no port for them: pass it {{.WebhookPort}}, or set webhookPort to its own",
				side.Name, hooks[0].GetName())
		}
	}
	return nil
}
