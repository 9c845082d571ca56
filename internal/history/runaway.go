package history

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// docs/cluster.md gives these limits. They grow with the workload, so that no load of its own can reach them.
const (
	// mostWaste is how many bytes a loop may write, and objectOverhead what it costs to keep an object of any size.
	mostWaste      = 32 << 20
	objectOverhead = 4 << 10
	// wasteRate is the bytes a second that etcd's compaction keeps within its quota, however long a loop lasts.
	wasteRate = 1 << 20
	// loopPause tells a heartbeat, which leaves an object alone for longer, from a loop.
	loopPause = 4 * time.Second
	// An operation accounts for this many changes that make no progress, new objects, and bytes of new objects.
	rewritesPerOperation     = 4
	createsPerOperation      = 10
	createdBytesPerOperation = 512 << 10
)

// Runaway is a loop that has written so much that the trial must end.
type Runaway struct {
	// Changes is how many the loop made. Created is the kind that it kept creating, or empty if it rewrote objects.
	Changes int
	Created string
}

// Streaks counts each object's changes that had no pause between them.
type Streaks map[Ref]streak

type streak struct {
	changes int
	last    time.Duration
}

// Add notes a change, and returns how many came before it in its row.
func (all Streaks) Add(object Ref, at time.Duration) int {
	s := all[object]
	if at-s.last > loopPause {
		s.changes = 0
	}
	all[object] = streak{s.changes + 1, at}
	return s.changes
}

func (m *meter) create(c *Change) {
	// Kubernetes makes as many Pods as their owner asks for, and the owner has been counted.
	if owner := metav1.GetControllerOf(c.Object.Unstructured()); owner != nil && (owner.APIVersion == "apps/v1" || owner.APIVersion == "batch/v1") {
		return
	}
	m.created++
	m.createdBytes += objectOverhead + sizeOf(map[string]any(c.Object))
	if m.created > createsPerOperation*m.operations && m.createdBytes > mostWaste+createdBytesPerOperation*m.operations {
		m.runaway.CompareAndSwap(nil, &Runaway{Changes: m.created, Created: c.Kind})
	}
}

func (m *meter) rewrite(c *Change, at time.Duration) {
	if m.streaks.Add(c.Ref, at) < LoopChanges {
		return
	}
	if m.rewrites++; m.allowed > 0 {
		m.allowed--
		return
	}
	m.waste = max(0, m.waste-wasteRate*(at-m.weighed).Seconds()) + float64(sizeOf(map[string]any(c.Object)))
	if m.weighed = at; m.waste > mostWaste {
		m.runaway.CompareAndSwap(nil, &Runaway{Changes: m.rewrites})
	}
}

// sizeOf is about the length of a value as JSON.
func sizeOf(value any) int {
	size := 4
	switch value := value.(type) {
	case string:
		size += len(value)
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case map[string]any:
		for key, item := range value {
			size += len(key) + sizeOf(item)
		}
	}
	return size
}

// Runaway is nil until a loop has passed the limits. It may be called from any goroutine.
func (w *Writer) Runaway() *Runaway { return w.meter.runaway.Load() }
