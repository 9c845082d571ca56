package sim

import (
	"encoding/binary"
	"net/netip"
	"sync/atomic"
)

// All addresses are loopback ones, so that dialling one never leaves the machine.
var (
	podRange      = netip.MustParsePrefix("127.64.0.0/10")
	balancerRange = netip.MustParsePrefix("127.129.0.0/16")
)

// addressPool counts through a range, and starts again at its end.
type addressPool struct {
	prefix netip.Prefix
	taken  atomic.Uint32
}

func (p *addressPool) next() string {
	address := p.prefix.Addr().As4()
	offset := p.taken.Add(1) % (1 << (32 - p.prefix.Bits()))
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+offset)
	return netip.AddrFrom4(address).String()
}
