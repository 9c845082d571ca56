package selfbench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

func (t *table) fullBench(b *testing.B) {
	adaptive, r := makeBench(b, "bench", ""), makeBench(b, "bench-fixed", "--trials 6 --parallel 1")
	t.atMost("`make bench`", "%.0f s", adaptive.seconds, 300, adaptive.trials())
	t.atMost("Its share of the time of `--trials 6 --parallel 1`", "%.0f%%", 100*adaptive.seconds/r.seconds, 40, fmt.Sprintf("%.0f s", r.seconds))
	t.sameVerdicts(b, adaptive, r)
	inside := r.phaseSeconds()
	t.atMost("Time outside the phases, one trial at a time", "%.1f%%", 100*(1-inside/r.seconds), 20,
		fmt.Sprintf("%.0f s in phases, %.0f s of them with work going on", inside, r.workSeconds()))
	t.cpuShare("`mixed`", r)
}

func (t *table) quickBench(b *testing.B) {
	r := makeBench(b, "quick", "--quick")
	t.atMost("`make bench ARGS=--quick`", "%.0f s", r.seconds, 55, r.trials())
}

// scale has a tenth of both objects and operations as its base, so that neither's fixed share hides the objects' growth.
func (t *table) scale(b *testing.B) {
	base := runScale(b, "scale-tenth", "--set=functions=1000", "--set=operations=200")
	operations := runScale(b, "scale-operations", "--set=functions=1000")
	whole := t.tenThousand(b)
	t.large("10,000 Functions", whole, 350)
	t.growth("Ten times the objects and operations", whole, base)
	t.growth("Ten times the operations", operations, base)
}

// huge judges no latency, so a moment's lag does not have its long trial run again.
func (t *table) huge(b *testing.B) {
	base := t.tenThousand(b)
	whole := runScale(b, "huge", "--set=functions=100000", "--set=timeout=1h", "--max-lag=1m")
	t.large("100,000 Functions", whole, 2000)
	t.growth("100,000 Functions against 10,000", whole, base)
}

// tenThousand runs once for the parts that need it.
func (t *table) tenThousand(b *testing.B) run {
	if t.scaled.meter == nil {
		t.scaled = runScale(b, "scale")
	}
	return t.scaled
}

func (t *table) services(b *testing.B) {
	t.large("1,000 with a Service each", runScale(b, "services", "--set=functions=1000", "--set=poolmgr=0", "--set=operations=200", "--set=rate=20"), 500)
}

func (t *table) large(what string, r run, megabytes float64) {
	faults, operations := 0, 0
	for _, trial := range r.Trials {
		operations += len(trial.Operations)
		for _, phase := range trial.Phases {
			faults += len(phase.Violations) + len(phase.Outstanding)
		}
	}
	t.atMost(what+": violations and time-outs", "%.0f", float64(faults), 0, fmt.Sprintf("%d operations in %.0f s", operations, r.seconds))
	t.atMost(what+": harness's peak memory", "%.0f MB", r.megabytes(), megabytes, r.trials())
	t.cpuShare(what, r)
}

// cpuShare leaves out the time between trials, when a starting apiserver would flatter the harness.
func (t *table) cpuShare(what string, r run) {
	var used cpu
	for _, trial := range r.Trials {
		if len(trial.Phases) > 0 {
			part := r.between(trial, trial.Phases[0].Start, trial.Phases[len(trial.Phases)-1].End)
			used = cpu{used.harness + part.harness, used.controlPlane + part.controlPlane}
		}
	}
	t.atMost(what+": harness's CPU", "%.1f%%", 100*used.harness/used.controlPlane, 25,
		fmt.Sprintf("%.1f s against %.1f s of apiserver and etcd", used.harness, used.controlPlane))
}

func (t *table) growth(what string, grown, base run) {
	more, less := grown.until(time.Now()).harness, base.until(time.Now()).harness
	t.atMost(what+": CPU", "%.1f times", more/less, 12, fmt.Sprintf("%.1f s against %.1f s", more, less))
	t.atMost(what+": memory", "%.1f times", grown.megabytes()/base.megabytes(), 12,
		fmt.Sprintf("%.0f MB against %.0f MB", grown.megabytes(), base.megabytes()))
}

// run is a finished command, and what it cost.
type run struct {
	*result.Folder
	*meter
	seconds float64
}

func makeBench(b *testing.B, name, args string) run {
	out := vacantPath(b, name)
	return measure(b, out, exec.Command("make", "bench", "SIDES=baseline rfc0004", fmt.Sprintf("ARGS=%s --out results/selfbench/%s", args, name)))
}

func runScale(b *testing.B, name string, flags ...string) run {
	out := vacantPath(b, name)
	command := exec.Command("bin/reconbench", "run", "rfc0004,reaper=false", "--workload", "scale", "--quick", "--out", out)
	command.Args = append(command.Args, flags...)
	command.Env = append(os.Environ(), "RECONBENCH_SELF_PROFILE="+vacantPath(b, name+"-profiles"))
	r := measure(b, out, command)
	for _, trial := range r.Trials {
		for _, phase := range trial.Phases {
			used := r.between(trial, phase.Start, phase.End)
			b.Logf("%s, %s: %.1f s; CPU of the harness %.1f s, of apiserver and etcd %.1f s; lag of the driver %.1f ms, of the observer %.1f ms",
				name, phase.Name, phase.End-phase.Start, used.harness, used.controlPlane, 1000*phase.DriverLag, 1000*phase.ObserverLag)
		}
	}
	return r
}

// measure runs a command that writes a result folder to out.
func measure(b *testing.B, out string, command *exec.Cmd) run {
	g := NewWithT(b)
	log, err := os.Create(out + ".log")
	g.Expect(err).NotTo(HaveOccurred())
	defer log.Close()
	command.Dir, command.Stdout, command.Stderr = root, log, log

	var r run
	began, done := time.Now(), make(chan struct{})
	g.Expect(command.Start()).To(Succeed())
	go func() {
		defer close(done)
		err = command.Wait()
		r.seconds = time.Since(began).Seconds()
	}()
	r.meter = watch(command.Process.Pid, done)
	g.Expect(err).NotTo(HaveOccurred(), "see %s", log.Name())
	used := r.until(time.Now())
	g.Expect([]float64{used.harness, used.controlPlane, r.megabytes()}).To(HaveEach(BeNumerically(">", 0)), "the run's processes were not found")
	r.Folder, err = result.Open(out)
	g.Expect(err).NotTo(HaveOccurred())
	return r
}

// between takes two times on a trial's clock.
func (r run) between(trial result.Trial, from, to float64) cpu {
	at := func(seconds float64) cpu {
		return r.until(trial.Started.Add(time.Duration(seconds * float64(time.Second))))
	}
	first, last := at(from), at(to)
	return cpu{last.harness - first.harness, last.controlPlane - first.controlPlane}
}

func (r run) megabytes() float64 { return float64(r.peakSize) / 1e6 }

func (r run) valid() []result.Trial {
	return slices.DeleteFunc(slices.Clone(r.Trials), func(t result.Trial) bool { return t.Invalid != "" })
}

// phaseSeconds counts an invalid trial as time lost.
func (r run) phaseSeconds() (total float64) {
	for _, trial := range r.valid() {
		for _, phase := range trial.Phases {
			total += phase.End - phase.Start
		}
	}
	return total
}

// workSeconds adds up, for each phase, the time from its start until its last operation has converged.
func (r run) workSeconds() (total float64) {
	for _, trial := range r.valid() {
		for _, phase := range trial.Phases {
			end := phase.Start
			for _, op := range trial.Operations {
				if op.Phase == phase.Name {
					end = max(end, op.Planned+op.Latency)
				}
			}
			total += end - phase.Start
		}
	}
	return total
}

func (r run) trials() string {
	return fmt.Sprintf("trials: %d valid, %d invalid", len(r.valid()), len(r.Trials)-len(r.valid()))
}
