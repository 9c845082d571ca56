package workloads_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

const greeterWorkload = "../examples/greeter/.reconbench/workload.yaml"

// greeterPlan creates two Greetings, sends them three updates, and deletes them.
func greeterPlan() *workloads.Plan {
	workload, err := workloads.Load(greeterWorkload, map[string]string{"greetings": "2", "operations": "3", "rate": "10"})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := workload.Plan(7)
	if err != nil {
		log.Fatal(err)
	}
	return plan
}

// Load takes a file or the name of a built-in workload, and parameters as --set gives them.
func ExampleLoad() {
	workload, err := workloads.Load(greeterWorkload, map[string]string{"greetings": "5"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(workload.Params())
	// Output: map[greetings:5 linger:2.5s operations:30 rate:15 timeout:3s]
}

func ExampleSpec_Plan() {
	workload, err := workloads.Load(greeterWorkload, nil)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := workload.Plan(workload.Seed())
	if err != nil {
		log.Fatal(err)
	}
	for _, phase := range plan.Phases {
		fmt.Println(phase.Name, phase.Operations)
	}
	// Output:
	// idle 0
	// populate 20
	// churn 30
	// drain 20
}

func ExamplePlan_Script() {
	populate := greeterPlan().Script()[1]
	for _, entry := range populate.Entries {
		if op := entry.Op; op != nil {
			fmt.Println(entry.At, op.Verb, op.Set, op.Name)
		}
	}
	// Output:
	// 0s create greeting greeting-0
	// 100ms create greeting greeting-1
}

// This cuts a plan down to one phase, and restarts the subject as it creates its second ConfigMap.
func ExamplePlan_With() {
	plan := greeterPlan()
	populate := plan.Script()[1]
	restart := workloads.Fault{Kind: "restart-subject"}
	restart.When.Verb, restart.When.Resource, restart.When.Skip = "create", "configmaps", 1
	populate.Entries = slices.Insert(populate.Entries, 0, workloads.Entry{Fault: &restart})

	changed, err := plan.With(workloads.Script{populate})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(changed.Phases), "phase,", changed.Phases[0].Operations, "operations")
	fmt.Println(changed.Faults())
	// Output:
	// 1 phase, 2 operations
	// [restart subject at create 2 of configmaps]
}

func ExamplePlan_Save() {
	dir, err := os.MkdirTemp("", "plan")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	plan, path := greeterPlan(), filepath.Join(dir, "small.yaml")
	if err := plan.Save(path); err != nil {
		panic(err)
	}
	workload, err := workloads.Load(path, nil)
	if err != nil {
		panic(err)
	}
	again, err := workload.Plan(workload.Seed())
	if err != nil {
		panic(err)
	}
	fmt.Println("seed", again.Seed, "gives the same plan:", again.Hash() == plan.Hash())
	// Output: seed 7 gives the same plan: true
}

// rulesOnly is a Host for a plan without faults. It settles by the rules alone.
type rulesOnly struct{ session *workloads.Session }

func (h rulesOnly) Settle(ctx context.Context, timeout time.Duration) error {
	limit, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := h.session.WaitSatisfied(limit); limit.Err() == nil {
		return err
	}
	return ctx.Err()
}

func (rulesOnly) Inject(context.Context, workloads.Fault) error { return errors.ErrUnsupported }

// A session drives and judges a controller that you run yourself. Package bench does all of this for a subject.
func ExampleStart() {
	ctx, plan := context.Background(), greeterPlan()
	cluster, err := envtest.Start(ctx, envtest.Options{CRDs: plan.CRDs, Namespaces: plan.Namespaces})
	if err != nil {
		panic(err)
	}
	defer func() { _ = cluster.Stop() }()
	// Start the controller here, with cluster.Config(). Without one, no Greeting gets its ConfigMap.

	session, err := workloads.Start(ctx, cluster.Config(), plan)
	if err != nil {
		panic(err)
	}
	defer session.Stop()
	host := rulesOnly{session}
	for i, phase := range plan.Phases {
		if err := session.Drive(ctx, i, host); err != nil {
			panic(err)
		}
		if err := host.Settle(ctx, 200*time.Millisecond); err != nil {
			panic(err)
		}
		report, err := session.Checkpoint(ctx)
		if err != nil {
			panic(err)
		}
		fmt.Println(phase.Name, "ends with", len(report.Violations), "violations")
	}
	// Output:
	// idle ends with 0 violations
	// populate ends with 2 violations
	// churn ends with 2 violations
	// drain ends with 0 violations
}

func ExampleReplay() {
	file, err := os.Open("../cmd/reconbench/testdata/format1/c127b24/run/trials/side2-round01/history.jsonl.gz")
	if err != nil {
		panic(err)
	}
	defer file.Close()
	reports, err := workloads.Replay(file)
	if err != nil {
		panic(err)
	}
	for _, report := range reports {
		for _, op := range report.Operations {
			fmt.Println(op.Kind, op.Object, op.Outcome)
		}
		for _, v := range report.Violations {
			fmt.Printf("%s: %s (expected: %s)\n", v.Kind, v.Object, v.Expected)
		}
	}
	// Output:
	// create-greeting default/greeting-0 converged
	// update-greeting default/greeting-0 timed-out
	// stale: ConfigMap of default/greeting-0 (expected: it greets the current name)
}
