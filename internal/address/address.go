// Package address holds the ranges from which a cluster's Pods, Services, load balancers and Nodes get their addresses.
package address

import (
	"encoding/binary"
	"net/netip"
)

// Ranges are those of one cluster.
type Ranges struct{ Pods, Services, Balancers, Nodes netip.Prefix }

// RangesFor returns ordinary addresses for a subject in a network namespace of its own. Otherwise they are
// loopback ones, so that dialling one never leaves the machine.
func RangesFor(podNetwork bool) Ranges {
	parse := netip.MustParsePrefix
	if podNetwork {
		return Ranges{parse("10.244.0.0/16"), parse("10.96.0.0/16"), parse("10.97.0.0/16"), parse("10.98.0.0/24")}
	}
	return Ranges{parse("127.64.0.0/10"), parse("127.128.0.0/16"), parse("127.129.0.0/16"), parse("127.32.0.0/24")}
}

// Kubernetes is the cluster IP of the Service kubernetes.
func (r Ranges) Kubernetes() netip.Addr { return Nth(r.Services, 1) }

// Nth counts through an IPv4 range, and starts again at its end.
func Nth(prefix netip.Prefix, n uint32) netip.Addr {
	address := prefix.Addr().As4()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+n%(1<<(32-prefix.Bits())))
	return netip.AddrFrom4(address)
}
