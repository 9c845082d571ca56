package trial

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
)

// apiMeter adds up the tap's counts, so that they can be read during a phase without being lost to it.
type apiMeter struct {
	tap *envtest.Tap

	mu   sync.Mutex
	cost result.APICost
	// watched outlasts a take, because most watches open before the first phase.
	watched []string
}

// collect must be called with mu held.
func (m *apiMeter) collect() {
	usage := m.tap.Take()
	m.cost.OpenWatches = usage.OpenWatches
	for _, r := range usage.Requests {
		if r.Verb == "watch" && r.Status == http.StatusOK && !slices.Contains(m.watched, r.Resource) {
			m.watched = append(m.watched, r.Resource)
		}
		group := cmp.Or(r.Group, result.CoreGroup)
		i := slices.IndexFunc(m.cost.Requests, func(have result.Requests) bool {
			return have.Verb == r.Verb && have.Group == group && have.Resource == r.Resource && have.Subresource == r.Subresource &&
				have.Status == r.Status && have.Injected == r.Injected
		})
		if i < 0 {
			i = len(m.cost.Requests)
			m.cost.Requests = append(m.cost.Requests, result.Requests{
				Verb: r.Verb, Group: group, Resource: r.Resource, Subresource: r.Subresource, Status: r.Status, Injected: r.Injected,
			})
		}
		sum := &m.cost.Requests[i]
		sum.Count += r.Count
		sum.Unchanged += r.Unchanged
		sum.BytesSent += r.BytesSent
		sum.BytesReceived += r.BytesReceived
	}
}

// take returns the cost since the last take.
func (m *apiMeter) take() *result.APICost {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.collect()
	cost := m.cost
	cost.Watched = slices.Sorted(slices.Values(m.watched))
	m.cost = result.APICost{}
	return &cost
}

// soFar returns how many requests there were since the last take, and how many watches are open.
func (m *apiMeter) soFar() (requests int64, watches int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.collect()
	for _, r := range m.cost.Requests {
		requests += r.Count
	}
	return requests, m.cost.OpenWatches
}

// watching is the readiness check of a subject that names none: every controller watches something.
func (m *apiMeter) watching(context.Context) error {
	if _, watches := m.soFar(); watches == 0 {
		return errors.New("it opened no watch on the cluster that KUBECONFIG names")
	}
	return nil
}
