package tap

import (
	"cmp"
	"slices"
	"sync"
)

// Kind is what a request asks for.
type Kind struct{ Verb, Resource, Subresource string }

// Outcome is a kind of request and the reply it got.
type Outcome struct {
	Kind
	Group    string
	Status   int
	Injected bool
}

// Totals are what is counted of an Outcome.
type Totals struct{ Count, Unchanged, BytesSent, BytesReceived int64 }

// Row is one line of the ledger.
type Row struct {
	Outcome
	Totals
}

type ledger struct {
	mu     sync.Mutex
	totals map[Outcome]Totals
}

func (l *ledger) add(o Outcome, more Totals) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.totals == nil {
		l.totals = map[Outcome]Totals{}
	}
	t := l.totals[o]
	l.totals[o] = Totals{t.Count + more.Count, t.Unchanged + more.Unchanged, t.BytesSent + more.BytesSent, t.BytesReceived + more.BytesReceived}
}

func (l *ledger) take() []Row {
	l.mu.Lock()
	totals := l.totals
	l.totals = nil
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
