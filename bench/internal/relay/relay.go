// Package relay passes TCP connections on unread.
package relay

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// closeTimeout is how long a target may take to close a connection that the other end has closed.
const closeTimeout = time.Second

// Relay serves one listener.
type Relay struct {
	listener net.Listener
	cancel   context.CancelFunc
	tasks    sync.WaitGroup
	links    sync.Map // the set of open *link
}

// link is a connection to the target, which notes when bytes last passed.
type link struct {
	net.Conn
	caller net.Conn
	used   atomic.Pointer[time.Time]
	ended  chan struct{}
}

func (l *link) touch() { l.used.Store(new(time.Now())) }

func (l *link) Read(p []byte) (int, error) {
	defer l.touch()
	return l.Conn.Read(p)
}

func (l *link) Write(p []byte) (int, error) {
	l.touch()
	return l.Conn.Write(p)
}

// Serve joins each caller to a TCP connection from dial, or hangs up if that fails. The caller must call [Relay.Close].
func Serve(listener net.Listener, dial func(context.Context) (net.Conn, error)) *Relay {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Relay{listener: listener, cancel: cancel}
	r.tasks.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			r.tasks.Go(func() {
				defer caller.Close()
				if target, err := dial(ctx); err == nil {
					r.join(ctx, &link{Conn: target, caller: caller, ended: make(chan struct{})})
				}
			})
		}
	})
	return r
}

func (r *Relay) join(ctx context.Context, l *link) {
	defer close(l.ended)
	defer l.Close()
	defer context.AfterFunc(ctx, func() { _, _ = l.Close(), l.caller.Close() })()
	l.touch()
	r.links.Store(l, nil)
	defer r.links.Delete(l)
	r.tasks.Go(func() {
		_, _ = io.Copy(l, l.caller) // Either end sees a failure as a closed connection.
		_ = l.Conn.(*net.TCPConn).CloseWrite()
	})
	_, _ = io.Copy(l.caller, l)
}

// Port is the one that callers connect to.
func (r *Relay) Port() int { return r.listener.Addr().(*net.TCPAddr).Port }

// HangUp ends the connections that have carried nothing for a while, and waits for the target to close them.
func (r *Relay) HangUp(idle time.Duration) {
	deadline := time.Now().Add(closeTimeout)
	var ending []*link
	for key := range r.links.Range {
		if l := key.(*link); time.Since(*l.used.Load()) >= idle {
			_, _ = l.caller.Close(), l.SetReadDeadline(deadline) // They may be closed already.
			ending = append(ending, l)
		}
	}
	for _, l := range ending {
		<-l.ended
	}
}

// Close ends every connection, and frees the port.
func (r *Relay) Close() error {
	defer r.tasks.Wait()
	r.cancel()
	return r.listener.Close()
}
