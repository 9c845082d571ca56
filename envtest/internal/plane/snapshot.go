package plane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// maxChanges is about how many records can be undone in half the time of a new start.
	maxChanges = 1000
	// steadyTimeout bounds the wait for etcd and the apiserver to stop changing and agree.
	steadyTimeout = 15 * time.Second
	steadyPoll    = 25 * time.Millisecond

	// apiserverService is the last thing that a new apiserver makes, some time after it is healthy.
	apiserverService = "/registry/services/specs/default/kubernetes"
	// apiserverLease starts the key of the Lease that the apiserver renews for as long as it runs.
	apiserverLease = "/registry/leases/kube-system/apiserver-"
	ipAddresses    = "/registry/ipaddresses/"
	events         = "/registry/events/"
)

// Snapshot is all that a plane held at one moment.
type Snapshot struct {
	records   map[string]record
	inventory inventory
}

// Snapshot waits until the apiserver has made its own objects, and records them with all others.
// It deletes Events: a slow apiserver now and then writes one about its own Service, under a random name.
func (p *Plane) Snapshot(ctx context.Context) (*Snapshot, error) {
	s := &Snapshot{}
	return s, retry(ctx, func(ctx context.Context) (err error) {
		if s.records, err = p.stored(ctx, 0); err != nil {
			return err
		}
		if _, ok := s.records[apiserverService]; !ok {
			return errors.New("the apiserver has not made the Service kubernetes")
		}
		for key := range s.records {
			if strings.HasPrefix(key, events) {
				delete(s.records, key)
				if err := p.store(ctx, key, nil); err != nil {
					return err
				}
			}
		}
		s.inventory, err = p.verify(ctx, s)
		return err
	})
}

// Digest identifies the resources and the names of the objects. Two planes that were set up alike have the same.
func (s *Snapshot) Digest() string { return s.inventory.digest() }

// Restore undoes every change since the snapshot, and returns the digest of what the apiserver then serves.
// It writes to etcd, where no finalizer, webhook or policy applies. Nothing else may be using the plane.
func (p *Plane) Restore(ctx context.Context, s *Snapshot) (digest string, err error) {
	keys, err := p.changes(ctx, s)
	if err != nil {
		return "", err
	}
	if len(keys) > maxChanges {
		return "", fmt.Errorf("over %d objects were left, so a new start is faster", maxChanges)
	}
	if i := slices.IndexFunc(keys, definesAPI); i >= 0 {
		return "", fmt.Errorf("the API itself was changed, at %s", keys[i])
	}
	err = retry(ctx, func(ctx context.Context) error {
		keys, err := p.changes(ctx, s)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if err := p.store(ctx, key, s.records[key].Value); err != nil {
				return err
			}
		}
		found, err := p.verify(ctx, s)
		if digest = found.digest(); err == nil && digest != s.Digest() {
			return errors.New("the apiserver serves other resources or objects than at its start")
		}
		return err
	})
	return digest, err
}

// definesAPI reports a record that leaves more in the apiserver than an inventory can see: a CRD, an APIService, or
// an admission policy or its binding, which are enforced for up to a second after they have gone.
func definesAPI(key string) bool {
	resource, _, _ := strings.Cut(strings.TrimPrefix(key, "/registry/"), "/")
	return slices.Contains([]string{
		"apiextensions.k8s.io", "apiregistration.k8s.io",
		"validatingadmissionpolicies", "validatingadmissionpolicybindings", "mutatingadmissionpolicies", "mutatingadmissionpolicybindings",
	}, resource)
}

// verify takes an inventory, and fails unless etcd still equals the snapshot after it.
func (p *Plane) verify(ctx context.Context, s *Snapshot) (inventory, error) {
	records, err := p.stored(ctx, 0)
	if err != nil {
		return nil, err
	}
	found, err := p.takeInventory(ctx, records)
	if err != nil {
		return nil, err
	}
	keys, err := p.changes(ctx, s)
	if len(keys) > 0 {
		return nil, fmt.Errorf("%s keeps changing", keys[0])
	}
	return found, err
}

// changes returns the keys at which etcd differs from the snapshot, in the order in which to undo them.
// If there are over maxChanges, so are those returned, but they are not exact.
func (p *Plane) changes(ctx context.Context, s *Snapshot) ([]string, error) {
	now, err := p.stored(ctx, len(s.records)+maxChanges+1)
	if err != nil {
		return nil, err
	}
	both := maps.Clone(now)
	maps.Copy(both, s.records)
	var keys, addresses []string
	for _, key := range slices.Sorted(maps.Keys(both)) {
		switch was, is := s.records[key].Value, now[key].Value; {
		case bytes.Equal(was, is), strings.HasPrefix(key, apiserverLease) && was != nil && is != nil:
		case strings.HasPrefix(key, ipAddresses): // the apiserver would put back one whose Service is still there
			addresses = append(addresses, key)
		default:
			keys = append(keys, key)
		}
	}
	return append(keys, addresses...), nil
}

// retry repeats a step until it succeeds. When time is up, it returns the step's last error other than the time-out.
func retry(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, steadyTimeout)
	defer cancel()
	var last error
	for {
		err := step(ctx)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(steadyPoll):
		}
	}
}
