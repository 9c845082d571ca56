//go:build !linux

package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"os/exec"
)

// holder exists only on Linux.
type holder struct{ weakness string }

func startHolder(Options, *network) (*holder, error) { return nil, errors.ErrUnsupported }

func (*holder) start(*exec.Cmd) error                       { return errors.ErrUnsupported }
func (*holder) dial(netip.AddrPort) (net.Conn, error)       { return nil, errors.ErrUnsupported }
func (*holder) listen(netip.AddrPort) (net.Listener, error) { return nil, errors.ErrUnsupported }
func (*holder) listenPacket(netip.AddrPort) (net.PacketConn, error) {
	return nil, errors.ErrUnsupported
}
func (*holder) close() {}
