package trial

import (
	"errors"

	"github.com/reconbench/reconbench/bench/result"
)

var errRunaway = errors.New("it was ended, because a hot loop would have filled the memory")

// endIfRunaway ends the trial once the history shows a loop that has passed its limits.
func (t *trial) endIfRunaway() {
	if t.history.writer.Runaway() != nil {
		t.abort(invalidError{errRunaway})
	}
}

// runaway describes the loop, if that is what ended the trial.
func (t *trial) runaway(end error) *result.Runaway {
	if cause := (invalidError{}); !errors.As(end, &cause) || !errors.Is(cause.error, errRunaway) {
		return nil
	}
	loop := t.history.writer.Runaway()
	r := &result.Runaway{Changes: loop.Changes, Created: loop.Created}
	if t.record.Trial.SetUp > 0 {
		r.Phase = t.Plan.Phases[t.phaseIndex].Name
	}
	return r
}
