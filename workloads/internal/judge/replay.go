package judge

import (
	"fmt"
	"iter"
	"slices"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Replay judges a stored history, and returns a report for each checkpoint.
func Replay(events iter.Seq2[history.Event, error]) (reports []Report, err error) {
	var j *Judge
	for e, err := range events {
		if err == nil && e.Header != nil {
			if j, err = fromHeader(e.Header); err != nil {
				return nil, fmt.Errorf("its header: %w", err)
			}
			j.stored = true
		}
		if err == nil {
			err = j.checkOrder(e)
		}
		if err != nil {
			return nil, err
		}
		if j.Apply(&e); e.Checkpoint != nil {
			reports = append(reports, j.Report)
		}
	}
	return reports, nil
}

func fromHeader(h *history.Header) (*Judge, error) {
	sets, err := spec.StoredSets(h)
	if err != nil {
		return nil, err
	}
	return newJudge(h, sets, rulesThatReadSecrets(sets))
}

// checkOrder refuses an event that no driver can have caused.
func (j *Judge) checkOrder(e history.Event) error {
	planned := func(object int) bool { return object >= 0 && object < len(j.parents) }
	switch {
	case e.Operation != nil && !planned(e.Operation.Object):
		return fmt.Errorf("the operation at %s is on an object that the header lacks", e.At)
	case e.Sent != nil && (!planned(e.Sent.Object) || j.parents[e.Sent.Object].sending == nil):
		return fmt.Errorf("the operation that is sent at %s never began", e.At)
	}
	for _, link := range e.Links {
		if slices.ContainsFunc(link.Objects, func(object int) bool { return !planned(object) }) {
			return fmt.Errorf("a ref at %s leads to an object that the header lacks", e.At)
		}
	}
	return nil
}
