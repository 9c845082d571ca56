package envtest

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/reconbench/reconbench/envtest/internal/tap"
	"github.com/reconbench/reconbench/internal/fault"
)

// Tap is a proxy in front of the apiserver that counts one program's requests and can disturb them.
// Its methods are safe for concurrent use.
type Tap struct{ proxy *tap.Proxy }

// Requests are the requests of one kind that got one kind of reply.
type Requests struct {
	// Verb is Kubernetes' own, as in an audit log. Resource is "discovery" for the API's description
	// of itself, and "other" for any other path that is no resource.
	Verb, Resource, Subresource string
	// Status is the HTTP status, or 499 if the client left before there was one.
	Status int
	// Injected replies came from the tap; the apiserver never saw the request. With the status 403
	// they are refusals, on an existing cluster, and otherwise faults.
	Injected bool
	// Unchanged counts the updates and patches that stored nothing. The bytes are those of the
	// bodies as they travelled, sent by the program and received by it.
	Count, Unchanged, BytesSent, BytesReceived int64
	// Group is the resource's API group, which is empty for the core one.
	Group string
}

// Usage is what passed through a tap in some period.
type Usage struct {
	Requests    []Requests // sorted by their first five fields, and then by group
	OpenWatches int        // at the period's end
}

// TapFaults disturb the traffic through a tap. The zero value disturbs nothing.
//
// Latency is added to every request, and WatchDelay to every watch event. Conflicts, Throttles and Errors are the
// shares, from 0 to 1, of requests answered with 409, 429 and 500. Only writes that can conflict get a 409, and
// discovery gets none of the three.
type TapFaults fault.API

// StartTap opens a tap, which lasts until the cluster stops. seed decides which requests fail.
func (c *Cluster) StartTap(seed uint64) (*Tap, error) { return c.startTap(seed, tap.Account{}) }

func (c *Cluster) startTap(seed uint64, account tap.Account) (*Tap, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, errors.New("starting a tap: the cluster has stopped")
	}
	options := tap.Options{Upstream: c.Config(), Seed: seed, Account: account, ClusterIP: c.ranges.Kubernetes()}
	if c.existing != nil {
		options.Fence = c.claim.Namespaces
	} else {
		options.Revision = c.plane.Revision
	}
	proxy, err := tap.Start(options)
	if err != nil {
		return nil, fmt.Errorf("starting a tap: %w", err)
	}
	c.taps = append(c.taps, proxy)
	return &Tap{proxy}, nil
}

// Kubeconfig leads through the tap, with an administrator's rights or a ServiceAccount's. Its credential is of no
// use at the apiserver or at another tap.
//
// It holds all that a Pod is given: the server's address, its CA certificate and a bearer token. A ServiceAccount's
// token has the claims of a real one. The certificate is also valid for the names and the cluster IP of the
// Service kubernetes.
func (t *Tap) Kubeconfig() []byte { return t.proxy.Kubeconfig() }

// Serve makes the tap answer on l too, and returns at once. l is closed when the cluster stops.
func (t *Tap) Serve(l net.Listener) { t.proxy.Serve(l) }

// Take returns what was counted since the last Take. A request counts before its reply reaches the
// program; so a watch counts when it opens, and its bytes as they flow.
func (t *Tap) Take() Usage {
	rows, watches := t.proxy.Take()
	usage := Usage{OpenWatches: watches}
	for _, row := range rows {
		usage.Requests = append(usage.Requests, Requests{
			Verb: row.Verb, Resource: row.Resource, Subresource: row.Subresource, Status: row.Status, Injected: row.Injected,
			Count: row.Count, Unchanged: row.Unchanged, BytesSent: row.BytesSent, BytesReceived: row.BytesReceived, Group: row.Group,
		})
	}
	return usage
}

// Listen is for package bench, whose trials record each request. It replaces the listener.
func (t *Tap) Listen(l tap.Listener) { t.proxy.Listen(l) }

// SetFaults replaces the faults in force.
func (t *Tap) SetFaults(faults TapFaults) { t.proxy.SetFaults(fault.API(faults)) }

// DropWatches ends every open watch, as a restart of a load balancer would.
func (t *Tap) DropWatches() { t.proxy.DropWatches() }

// HoldWatches keeps back the watch events of a resource, such as deployments or deployments.apps, or of all if it is empty.
func (t *Tap) HoldWatches(resource string) { t.proxy.HoldWatches(resource) }

// ReleaseWatches ends every hold, and delivers the events in order.
func (t *Tap) ReleaseWatches() { t.proxy.ReleaseWatches() }

// ExpireWatches ends every hold, and the watches that were held, or all if none was. Their events are lost: resuming gets
// a 410, so the program must list again. It returns once the program has opened them again, or ctx ends.
func (t *Tap) ExpireWatches(ctx context.Context) { t.proxy.ExpireWatches(ctx) }
