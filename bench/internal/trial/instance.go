package trial

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/process"
)

// instance is the Pod of one process of the subject, or of one replica. It outlasts that process's restarts.
type instance struct {
	*trial
	// name is empty if the subject has no other. of is the name that it shares with its replicas.
	name, of string
	// versions are its own among the trial's. version is the one that runs, or is to start next.
	versions []*Version
	version  atomic.Pointer[Version]

	scratch *tempdir.Dir
	place   Place
	sandbox *sandbox.Sandbox
	volumes volumes
	tap     *envtest.Tap
	log     process.Log
	// latest is for requests, which must not wait for the lock that guards subject.
	latest atomic.Pointer[subject]

	// The trial's mu guards the rest. subject is nil while it is down.
	subject  *subject
	launches int
	// own is its part of the current phase, and usage the last reading in that.
	own   *result.Phase
	usage process.Usage
	// sample is from its last scrape.
	sample result.Sample
	// largePage is set while its page of metrics is so large that it is read only as a span begins and ends.
	largePage bool
}

func (t *trial) addInstances() {
	for _, processes := range t.Versions {
		for i, v := range processes {
			in, known := lists.Find(t.instances, func(in *instance) bool { return in.name == v.Name })
			if !known {
				in = &instance{trial: t, name: v.Name, of: v.Of}
				in.version.Store(&processes[i])
				t.instances = append(t.instances, in)
			}
			in.versions = append(in.versions, &processes[i])
		}
	}
	t.current = t.Versions[0]
}

// isAmong reports whether one version of the subject has the process.
func (in *instance) isAmong(processes []Version) bool {
	return slices.ContainsFunc(processes, func(v Version) bool { return v.Name == in.name })
}

// runsBeside reports whether both are replicas of one program in the same version.
func (in *instance) runsBeside(other *instance) bool {
	return other.of == in.of && slices.ContainsFunc(in.Versions, func(processes []Version) bool { return in.isAmong(processes) && other.isAmong(processes) })
}

// title is what an error calls it.
func (in *instance) title() string {
	if in.name == "" {
		return "the subject"
	}
	return "the process " + in.name
}

// each stops at the first error.
func each(instances []*instance, do func(*instance) error) error {
	for _, in := range instances {
		if err := do(in); err != nil {
			return err
		}
	}
	return nil
}

// peakMemory counts the files that processes of one program hold only for the one that holds most of them.
func (t *trial) peakMemory() (total uint64) {
	for _, alike := range lists.GroupBy(t.instances, func(in *instance) string { return in.usage.Program }) {
		var files uint64
		for _, in := range alike {
			total, files = total+in.own.PeakRSS-min(in.own.PeakRSS, in.usage.Files), max(files, in.usage.Files)
		}
		total += files
	}
	return total
}

// saveLogs also joins them in one, in which crashes and errors are looked for.
func (t *trial) saveLogs() {
	var all []byte
	for _, in := range t.instances {
		log := t.redactor.log(in.log.Bytes())
		if in.name != "" {
			t.record.Captures["logs/"+in.name+".log"], all = log, fmt.Appendf(all, "\n==> %s <==\n", in.name)
		}
		all = append(all, log...)
	}
	t.record.Captures[result.LogFile] = all
}
