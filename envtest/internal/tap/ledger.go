package tap

import (
	"cmp"
	"slices"
	"sync"
)

// Kind is what a request asks for. Verb is Kubernetes' own, as in an audit log. Resource is "discovery" for the API's
// description of itself, and "other" for any other path that is no resource.
type Kind struct{ Verb, Resource, Subresource string }

// Outcome is a kind of request and the reply it got.
type Outcome struct {
	Kind
	// Group is the resource's API group, which is empty for the core one.
	Group string
	// Status is the HTTP status, or 499 if the client left before there was one.
	Status int
	// Injected replies came from the tap; the apiserver never saw the request. With the status 403
	// they are refusals, on an existing cluster, and otherwise faults.
	Injected bool
}

// Totals are what is counted of an Outcome. Unchanged counts the updates and patches that stored nothing. The bytes
// are those of the bodies as they travelled, sent by the client and received by it.
type Totals struct{ Count, Unchanged, BytesSent, BytesReceived int64 }

// Row is the requests of one kind that got one kind of reply.
type Row struct {
	Outcome
	Totals
}

// Usage is what passed through a tap in some period.
type Usage struct {
	Requests    []Row // sorted by kind, status, Injected and group
	OpenWatches int   // at the period's end
}

type ledger struct {
	mu     sync.Mutex
	totals map[Outcome]Totals
}

func (l *ledger) add(o Outcome, more Totals) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.totals[o]
	l.totals[o] = Totals{t.Count + more.Count, t.Unchanged + more.Unchanged, t.BytesSent + more.BytesSent, t.BytesReceived + more.BytesReceived}
}

func (l *ledger) requests() (count int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range l.totals {
		count += t.Count
	}
	return count
}

func (l *ledger) take() []Row {
	l.mu.Lock()
	totals := l.totals
	l.totals = map[Outcome]Totals{}
	l.mu.Unlock()

	var rows []Row
	for outcome, t := range totals {
		rows = append(rows, Row{outcome, t})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Subresource, b.Subresource),
			cmp.Compare(a.Status, b.Status), cmp.Compare(oneIf(a.Injected), oneIf(b.Injected)), cmp.Compare(a.Group, b.Group))
	})
	return rows
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
