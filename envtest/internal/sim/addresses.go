package sim

import (
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/reconbench/reconbench/internal/address"
)

// addressPool hands out the addresses of a range in turn.
type addressPool struct {
	prefix netip.Prefix
	taken  atomic.Uint32
}

func (p *addressPool) next() string { return address.Nth(p.prefix, p.taken.Add(1)).String() }

// hostAddress gives the Nodes that are not the simulator's one address between them.
func (c *cluster) hostAddress(node string) string {
	i := slices.Index(nodeNames, node)
	if i < 0 {
		i = len(nodeNames)
	}
	return address.Nth(c.ranges.Nodes, uint32(i+1)).String()
}
