package webhook

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	loopback = "127.0.0.1"
	// longestHold is the longest time-out that a webhook may have.
	longestHold = 30 * time.Second
	redial      = 10 * time.Millisecond
	// closeTimeout is how long a subject may take to close a connection that the other end has closed.
	closeTimeout = time.Second
)

// relay passes connections on unread. While nothing listens at its target it can hold them, so that a call outlasts a
// restart, as it would with a second replica.
type relay struct {
	listener *net.TCPListener
	// target is nil, or holds nil, to refuse every connection.
	target atomic.Pointer[Dial]
	holds  atomic.Bool
	tasks  sync.WaitGroup

	mu     sync.Mutex
	links  map[*link]bool
	closed bool
}

// link is a connection of the apiserver's, and the one to the subject that carries it on.
type link struct {
	caller, subject *net.TCPConn
	// used is when bytes last passed.
	used  atomic.Pointer[time.Time]
	ended chan struct{}
}

func (r *relay) open() (err error) {
	if r.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)}); err != nil {
		return err
	}
	r.links = map[*link]bool{}
	r.tasks.Go(func() {
		for {
			caller, err := r.listener.AcceptTCP()
			if err != nil {
				return
			}
			r.tasks.Go(func() { r.serve(caller) })
		}
	})
	return nil
}

func (r *relay) port() int { return r.listener.Addr().(*net.TCPAddr).Port }

func (r *relay) serve(caller *net.TCPConn) {
	defer caller.Close()
	l := &link{caller: caller, subject: r.dial(), ended: make(chan struct{})}
	if l.subject == nil {
		return
	}
	defer close(l.ended)
	defer l.subject.Close()
	l.used.Store(new(time.Now()))
	if !r.track(l, true) {
		return
	}
	defer r.track(l, false)
	r.tasks.Go(func() {
		_, _ = io.Copy(l.subject, stamped{caller, l}) // Either end sees a failure as a closed connection.
		_ = l.subject.CloseWrite()
	})
	_, _ = io.Copy(caller, stamped{l.subject, l})
}

func (r *relay) dial() *net.TCPConn {
	for deadline := time.Now().Add(longestHold); time.Now().Before(deadline); time.Sleep(redial) {
		target := r.target.Load()
		if target == nil || *target == nil {
			break
		}
		if conn, err := (*target)(); err == nil {
			return conn.(*net.TCPConn)
		}
		if !r.holds.Load() {
			break
		}
	}
	return nil
}

// track reports whether the relay is still open.
func (r *relay) track(l *link, open bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if open {
		r.links[l] = true
	} else {
		delete(r.links, l)
	}
	return !r.closed
}

func (r *relay) hangUp(idle time.Duration) {
	var ending []*link
	r.mu.Lock()
	for l := range r.links {
		if time.Since(*l.used.Load()) >= idle {
			_ = l.caller.Close() // It may be closed already.
			ending = append(ending, l)
		}
	}
	r.mu.Unlock()
	deadline := time.Now().Add(closeTimeout)
	for _, l := range ending {
		_ = l.subject.SetReadDeadline(deadline) // as above
		<-l.ended
	}
}

func (r *relay) close() {
	if r.listener == nil {
		return
	}
	r.target.Store(nil)
	_ = r.listener.Close() // Nothing is lost with a listener.
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.hangUp(0)
	r.tasks.Wait()
}

// stamped notes on a link when it was last read from.
type stamped struct {
	from io.Reader
	link *link
}

func (s stamped) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	s.link.used.Store(new(time.Now()))
	return n, err
}
