package plan

import (
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// subjectState is what the faults planned so far leave of the subject.
type subjectState int

const (
	running subjectState = iota
	stopped
	// unknown follows a stop that waits for a request, which may or may not have come.
	unknown
)

// inject adds a fault. It refuses a start of a subject that runs, and a stop of one that does not.
func (p *planner) inject(n *yamlfile.Node, e Entry) error {
	switch f := e.Fault; f.Kind {
	case fault.StartSubject:
		if p.subject == running {
			return n.Errorf("the subject is running here: stop or kill it first, or use restart")
		}
		p.subject = running
	case fault.StopSubject, fault.KillSubject, fault.RestartSubject, fault.CrashSubject:
		switch {
		case p.subject == stopped:
			return n.Errorf("the subject is not running here: start it first")
		case f.Kind == fault.RestartSubject, f.Kind == fault.CrashSubject:
			p.subject = running
		case f.When.OnRequest():
			p.subject = unknown
		default:
			p.subject = stopped
		}
	}
	p.entries = append(p.entries, e)
	return nil
}
