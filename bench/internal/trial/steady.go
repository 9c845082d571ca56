package trial

import (
	"time"

	"github.com/reconbench/reconbench/bench/result"
)

// steadyWindow is how long a subject must work and get nowhere before that is taken for polling or a loop.
const steadyWindow = time.Second

// stretch is a time in which the rules held, the cluster was idle, and no object made progress.
type stretch struct {
	began time.Time
	first activity
	// backlog is the most work that the subject has had in hand.
	backlog float64
}

// extend returns the stretch that a look belongs to, which is a new one if there was progress.
func (s *stretch) extend(now activity) *stretch {
	if s == nil || now.progress.Changes != s.first.progress.Changes || now.done < s.first.done || now.counted != s.first.counted {
		s = &stretch{began: time.Now(), first: now}
	}
	s.backlog = max(s.backlog, now.depth+now.active)
	if !now.counted {
		s.backlog = max(s.backlog, float64(now.progress.Objects)) // Its queue cannot be seen, and may hold them all.
	}
	return s
}

// steady returns the rates of a subject that has gone twice through all that it had in hand, or nil.
func (s *stretch) steady(now activity) *result.Steady {
	took := time.Since(s.began)
	if took < steadyWindow || now.done-s.first.done < 2*max(1, s.backlog) || now.longest >= took.Seconds()/2 {
		return nil
	}
	steady := &result.Steady{Seconds: took.Seconds(), Requests: now.requests - s.first.requests, Errors: now.errors - s.first.errors}
	if now.counted {
		steady.Reconciles = now.done - s.first.done
	}
	return steady
}
