package process

import (
	"context"
	"slices"

	"github.com/shirou/gopsutil/v4/net"
)

// Ports returns the TCP ports on which the process listens, as far as the system tells.
func (p *Process) Ports(ctx context.Context) []int {
	sockets, _ := net.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", int32(p.cmd.Process.Pid))
	var ports []int
	for _, socket := range sockets {
		if socket.Status == "LISTEN" {
			ports = append(ports, int(socket.Laddr.Port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
