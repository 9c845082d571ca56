package profiles

import "strings"

// Workers tells busy workers from idle ones in a program that has no metrics for that. It learns which functions are
// workers by seeing them wait on a work queue. The zero value knows none.
type Workers struct{ takers map[string]bool }

// Busy counts the goroutines that are in such a function, and not waiting on the queue.
func (w *Workers) Busy(p *Profile) (busy int64) {
	if w.takers == nil {
		w.takers = map[string]bool{}
	}
	for _, s := range p.Stacks {
		if taker := s.queueTaker(); taker != "" {
			w.takers[taker] = true
		}
	}
	for _, s := range p.Stacks {
		for _, f := range s.Frames {
			if w.takers[f.Function] && s.queueTaker() == "" {
				busy += s.Values[0]
				break
			}
		}
	}
	return busy
}

// queueTaker returns the function that waits for a work queue's next item, if any does.
func (s Stack) queueTaker() string {
	waiting := false
	for _, f := range s.Frames {
		switch {
		case strings.HasSuffix(f.Function, ".GetWithPriority"): // controller-runtime's queue, or its wrapper of client-go's
			waiting = true
		case strings.Contains(f.Function, "client-go/util/workqueue."):
			waiting = waiting || strings.HasSuffix(f.Function, ".Get")
		case waiting:
			return f.Function
		}
	}
	return ""
}
