package envtest

import (
	"errors"
	"fmt"

	"github.com/reconbench/reconbench/envtest/internal/tap"
	"github.com/reconbench/reconbench/internal/fault"
)

// Tap is a proxy in front of the apiserver that counts one program's requests and can disturb them.
type Tap = tap.Proxy

// TapFaults disturb the traffic through a tap, with Latency, WatchDelay, Conflicts, Throttles and Errors.
type TapFaults = fault.API

// StartTap opens a tap, which lasts until the cluster stops. seed decides which requests fail.
func (c *Cluster) StartTap(seed uint64) (*Tap, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, errors.New("starting a tap: the cluster has stopped")
	}
	options := tap.Options{Upstream: c.Config(), Seed: seed, ClusterIP: c.ranges.Kubernetes()}
	if c.claim != nil {
		options.Fence = c.claim.Namespaces
	} else {
		options.Revision = c.plane.Revision
	}
	proxy, err := tap.Start(options)
	if err != nil {
		return nil, fmt.Errorf("starting a tap: %w", err)
	}
	c.taps = append(c.taps, proxy)
	return proxy, nil
}
