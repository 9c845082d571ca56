package plan

import (
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// subjectState is what the faults planned so far leave of the subject.
type subjectState int

const (
	running subjectState = iota
	stopped
	// unknown follows a stop that waits for a request, which may or may not have come, and a fault of one process.
	unknown
)

// followSubject refuses a start of a subject that runs, and a stop of one that does not.
func (p *planner) followSubject(n *yamlfile.Node, f *fault.Fault) {
	if f.Process != "" {
		p.subject = unknown
		return
	}
	switch f.Kind {
	case fault.StartSubject:
		if p.subject == running {
			p.failf(n, "the subject is running here: stop or kill it first, or use restart")
		}
		p.subject = running
	case fault.StopSubject, fault.KillSubject, fault.RestartSubject, fault.CrashSubject, fault.UpgradeSubject, fault.RollbackSubject:
		switch {
		case p.subject == stopped:
			p.failf(n, "the subject is not running here: start it first")
		case f.Kind != fault.StopSubject && f.Kind != fault.KillSubject:
			p.subject = running
		case f.When.OnRequest():
			p.subject = unknown
		default:
			p.subject = stopped
		}
	}
}
