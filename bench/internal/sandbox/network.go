package sandbox

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"sync"
)

const dnsPort = 53

func onLoopback(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}

func isLocalhost(a netip.Addr) bool { return a == onLoopback(0).Addr() || a == netip.IPv6Loopback() }

// plain undoes the form in which an IPv6 socket holds an IPv4 address.
func plain(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

// network decides where a subject may listen and connect. In namespaces the kernel has the last word. Without them these
// rules alone keep it to its trial: each port that it binds is swapped for a free one on loopback.
type network struct {
	Options

	mu sync.Mutex
	// names is where the trial's DNS answers.
	names netip.AddrPort
	// bound has the subject's ports, each with where it really is if that differs, and sockets the paths of its Unix sockets.
	bound   map[uint16]netip.AddrPort
	sockets []string
	// asked has the ports of localhost that were refused.
	asked map[uint16]bool
}

func newNetwork(o Options) *network {
	return &network{Options: o, bound: map[uint16]netip.AddrPort{}, asked: map[uint16]bool{}}
}

func (n *network) forgetBinds() {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.bound)
	n.sockets = nil
}

// bind returns where a socket is bound in place of the address that the subject asked for.
func (n *network) bind(wanted netip.AddrPort) (_ netip.AddrPort, ok bool) {
	at := onLoopback(int(wanted.Port()))
	if wanted.Addr() == netip.IPv6Loopback() || n.Kind == Namespaces && wanted.Addr() != n.Address {
		at = wanted
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.asked, wanted.Port()) // It has only been too early for its own server.
	switch {
	case n.bound[wanted.Port()] == wanted: // A call that a signal interrupts comes again, as it was changed.
		return at, true
	case n.Kind == Namespaces:
		n.bound[at.Port()] = netip.AddrPort{}
		return at, true
	}
	free, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(at.Addr(), 0)))
	if err != nil {
		return at, false
	}
	at = plain(free.Addr().(*net.TCPAddr).AddrPort())
	n.bound[wanted.Port()], n.bound[at.Port()] = at, at
	return at, free.Close() == nil
}

// route returns where a connection to an address leads, unless it is refused.
func (n *network) route(to netip.AddrPort) (_ netip.AddrPort, open bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	address, port := to.Addr(), int(to.Port())
	switch {
	case port == dnsPort, to == n.names:
		return n.names, true
	case to == n.APIService:
		return onLoopback(n.API), true
	case address == n.Address, address.IsUnspecified():
		to = onLoopback(port)
	case !isLocalhost(address):
		return to, false
	}
	at, own := n.bound[to.Port()]
	return cmp.Or(at, to), own || to == onLoopback(n.API) || slices.Contains(n.Ports, port)
}

// connect is route for the subject's own calls, which are reported if they are refused.
func (n *network) connect(to netip.AddrPort) (netip.AddrPort, bool) {
	at, open := n.route(to)
	if !open {
		n.Refused(to)
	}
	if !open && isLocalhost(at.Addr()) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.asked[at.Port()] = true
	}
	// In namespaces, loopback has nothing but the subject's own servers, such as one on a port that the kernel chose.
	return at, open || n.Kind == Namespaces && isLocalhost(at.Addr())
}

// allowsUnix lets the subject bind any Unix socket, and connect only to those. That keeps it from a socket of the
// user's, which neither a read-only mount nor Landlock would.
func (n *network) allowsUnix(path string, binding bool) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if binding {
		n.sockets = append(n.sockets, path)
	}
	return slices.Contains(n.sockets, path)
}
