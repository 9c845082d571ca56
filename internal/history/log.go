package history

import (
	"sync"
	"time"
)

// Log stamps events and queues them for one consumer. It has no bound, so that judging and writing never hold up a
// watch or a request and make the next stamp late. Its methods are safe for concurrent use.
type Log struct {
	started time.Time
	ready   chan struct{}

	mu     sync.Mutex
	events []Event
}

// NewLog starts the clock.
func NewLog() *Log { return &Log{started: time.Now(), ready: make(chan struct{}, 1)} }

// Started is the clock's zero.
func (l *Log) Started() time.Time { return l.started }

// Now reads the clock. Unlike time.Now, it gives the same differences once the times have been through a file.
func (l *Log) Now() time.Time { return l.started.Add(time.Since(l.started)) }

// Add stamps an event under the lock, so that the order of the events is that of their times.
func (l *Log) Add(e Event) {
	l.mu.Lock()
	e.At = time.Since(l.started)
	l.events = append(l.events, e)
	l.mu.Unlock()
	select {
	case l.ready <- struct{}{}:
	default:
	}
}

// Ready delivers when there may be events to take.
func (l *Log) Ready() <-chan struct{} { return l.ready }

// Take returns the events since the last Take.
func (l *Log) Take() []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	events := l.events
	l.events = nil
	return events
}
