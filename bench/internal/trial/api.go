package trial

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// takeAPICost returns the cost since it was last taken.
func (t *trial) takeAPICost() *result.APICost {
	usage := t.tap.Take()
	cost := &result.APICost{OpenWatches: usage.OpenWatches}
	for _, r := range usage.Requests {
		if r.Verb == "watch" && r.Status == http.StatusOK {
			t.watched = lists.AppendNew(t.watched, r.Resource)
		}
		cost.Requests = append(cost.Requests, result.Requests{
			Verb: r.Verb, Group: cmp.Or(r.Group, result.CoreGroup), Resource: r.Resource, Subresource: r.Subresource, Status: r.Status, Injected: r.Injected,
			Count: r.Count, Unchanged: r.Unchanged, BytesSent: r.BytesSent, BytesReceived: r.BytesReceived,
		})
	}
	cost.Watched = slices.Sorted(slices.Values(t.watched))
	return cost
}

// watching is the readiness check of a subject that names none: every controller watches something.
func (t *trial) watching(context.Context) error {
	if _, watches := t.tap.Peek(); watches == 0 {
		return errors.New("it opened no watch on the cluster that KUBECONFIG names")
	}
	return nil
}
