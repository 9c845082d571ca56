// Package sandbox keeps a subject away from the user's servers, ports and files, without root.
//
// On Linux a small holder process sets the sandbox up and starts each subject in it, as a child of the harness. The
// holder makes namespaces if it may, and otherwise uses Landlock. Either way a seccomp filter hands the subject's bind
// and connect calls to the harness, which refuses, records or redirects them. macOS has its own sandbox-exec.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/reconbench/reconbench/bench/internal/relay"
)

// Options describe one trial's sandbox.
type Options struct {
	Kind Kind
	// Scratch is the only folder that the subject may write to. Its [Root] holds the files of the subject's Pod.
	Scratch string
	// Reads are the user's files and folders that the subject may read, besides the system's.
	Reads []string
	// Hostname, Namespace and Address are those of its Pod.
	Hostname, Namespace string
	Address             netip.Addr
	// API is the port of the trial's apiserver, which also answers at APIService. Serve has it serve on another listener.
	API        int
	APIService netip.AddrPort
	Serve      func(net.Listener) `json:"-"`
	// Ports are those of the user's loopback services that the subject may reach.
	Ports []int
	// Resolve returns the addresses of a name in the cluster's DNS.
	Resolve func(name string) []netip.Addr `json:"-"`
	// Refused is told of each connection that the sandbox refuses. It must not block.
	Refused func(netip.AddrPort) `json:"-"`
}

// Root returns the folder that is "/" to a subject in namespaces. Under the other kinds it keeps its own path.
func Root(scratch string) string { return filepath.Join(scratch, "root") }

// Sandbox outlasts the restarts of a subject.
type Sandbox struct {
	Options
	// holder is nil if the kind needs none.
	holder  *holder
	network *network
	closers []io.Closer
	tasks   sync.WaitGroup
}

// Open sets a sandbox up. The files of the Pod must be in place. The caller must call [Sandbox.Close].
func Open(o Options) (*Sandbox, error) {
	s := &Sandbox{Options: o, network: newNetwork(o)}
	if !o.Kind.OwnPorts() {
		return s, nil
	}
	if err := s.open(); err != nil {
		s.Close()
		return nil, fmt.Errorf("making the subject's sandbox: %w", err)
	}
	return s, nil
}

func (s *Sandbox) open() (err error) {
	if s.holder, err = startHolder(s.Options, s.network); err != nil {
		return err
	}
	if err := s.serveNames(); err != nil || s.Kind != Namespaces || s.API == 0 {
		return err
	}
	for _, port := range append([]int{s.API}, s.Ports...) {
		listener, err := socket(s.holder, listenTCP, onLoopback(port), net.FileListener)
		if err != nil {
			return fmt.Errorf("listening on its port %d: %w", port, err)
		}
		if port == s.API {
			s.closers = append(s.closers, listener)
			s.Serve(listener)
			continue
		}
		// It leads out of the namespace, to the same port of the user's loopback.
		s.closers = append(s.closers, relay.Serve(listener, func(ctx context.Context) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", "localhost:"+strconv.Itoa(port))
		}))
	}
	return nil
}

// The sockets that the holder can make.
const (
	dialTCP   = "dial"
	listenTCP = "listen"
	listenUDP = "udp"
)

// socket has the holder make one. It stays in the holder's network, whichever process uses it.
func socket[T any](h *holder, kind string, at netip.AddrPort, open func(*os.File) (T, error)) (none T, _ error) {
	file, err := h.socket(kind, at)
	if err != nil {
		return none, err
	}
	defer file.Close()
	return open(file)
}

// Start is like cmd.Start, in the sandbox. Both output streams must be the same file.
func (s *Sandbox) Start(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	switch {
	case s.holder != nil:
		s.network.forgetBinds()
		return s.holder.start(cmd)
	case s.Kind == Seatbelt:
		cmd.Path, cmd.Args = sandboxExec, append([]string{sandboxExec, "-p", seatbeltProfile(s.Options), cmd.Path}, cmd.Args[1:]...)
	}
	return cmd.Start()
}

// Dial connects to a port of the subject, which the address names as the subject does.
func (s *Sandbox) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	if s.holder == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	named, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	to, open := s.network.route(plain(named.AddrPort()))
	switch {
	case s.Kind == Namespaces:
		return socket(s.holder, dialTCP, to, net.FileConn)
	case !open:
		return nil, errors.New("nothing listens on " + address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", to.String())
}

// Close ends the sandbox. Its subjects must have been stopped.
func (s *Sandbox) Close() {
	for _, c := range s.closers {
		_ = c.Close() // Nothing is lost with a listener.
	}
	if s.holder != nil {
		s.holder.close()
	}
	s.tasks.Wait()
}
