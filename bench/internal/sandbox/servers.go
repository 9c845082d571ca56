package sandbox

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/net"
)

// servers returns the TCP ports of the user's servers that pass a test, in order.
func servers(ctx context.Context, wanted func(port int, everyInterface bool) bool) (ports []int, err error) {
	sockets, err := net.ConnectionsWithoutUidsWithContext(ctx, "tcp")
	for _, socket := range sockets {
		address, notOne := netip.ParseAddr(socket.Laddr.IP)
		if port := int(socket.Laddr.Port); socket.Status == "LISTEN" && wanted(port, notOne != nil || address.IsUnspecified()) {
			ports = append(ports, port)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ports))), err
}

// CheckExposed fails if a subject with no sandbox would reach a server of the user's at a Pod's address. Those are on
// loopback, where a server that listens on every interface answers for all of them.
func CheckExposed(ctx context.Context, allowed []int) error {
	exposed, err := servers(ctx, func(port int, everyInterface bool) bool { return everyInterface && !slices.Contains(allowed, port) })
	if err != nil {
		return fmt.Errorf("there is no sandbox, and this machine's servers cannot be listed: %w", err)
	}
	if len(exposed) == 0 {
		return nil
	}
	return fmt.Errorf("there is no sandbox, so a subject that dials its Pods could reach your server on port %s. "+
		"Stop it, have it listen on 127.0.0.1 only, or add the port to loopbackPorts in the subject file",
		strings.Join(strings.Fields(strings.Trim(fmt.Sprint(exposed), "[]")), ", "))
}

// BlockedPorts returns the ports of the user's servers that the subject has asked for on localhost, and was refused.
func (s *Sandbox) BlockedPorts() []int {
	s.network.mu.Lock()
	defer s.network.mu.Unlock()
	if len(s.network.asked) == 0 {
		return nil
	}
	ports, _ := servers(context.Background(), func(port int, _ bool) bool { return s.network.asked[uint16(port)] }) // It is only for a hint.
	return ports
}
