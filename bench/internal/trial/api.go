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

// takeCosts gives the phase what the taps have seen since the last call.
func (t *trial) takeCosts() {
	all := &result.APICost{}
	for _, in := range t.instances {
		in.own.API, in.own.Down = in.takeAPICost(), in.subject == nil
		all.Requests, all.OpenWatches = append(all.Requests, in.own.API.Requests...), all.OpenWatches+in.own.API.OpenWatches
		in.election(func(e *election) { t.phase.Failover, e.took = max(t.phase.Failover, e.took.Seconds()), 0 })
	}
	t.phase.API, all.Watched = all, slices.Sorted(slices.Values(t.watched))
}

// takeAPICost returns the cost since it was last taken.
func (in *instance) takeAPICost() *result.APICost {
	usage := in.tap.Take()
	cost := &result.APICost{OpenWatches: usage.OpenWatches}
	for _, r := range usage.Requests {
		if r.Verb == "watch" && r.Status == http.StatusOK {
			in.watched = lists.AppendNew(in.watched, r.Resource)
		}
		cost.Requests = append(cost.Requests, result.Requests{
			Verb: r.Verb, Group: cmp.Or(r.Group, result.CoreGroup), Resource: r.Resource, Subresource: r.Subresource, Status: r.Status, Injected: r.Injected,
			Count: r.Count, Unchanged: r.Unchanged, BytesSent: r.BytesSent, BytesReceived: r.BytesReceived,
		})
	}
	return cost
}

// watching is the readiness check of a subject that names none: every controller watches something, unless
// it stands by for a lease.
func (in *instance) watching(context.Context) error {
	stands := len(in.replicas()) > 0 && in.latest.Load().asksForLease.Load()
	if _, watches := in.tap.Peek(); watches == 0 && !stands {
		return errors.New("it opened no watch on the cluster that KUBECONFIG names")
	}
	return nil
}
