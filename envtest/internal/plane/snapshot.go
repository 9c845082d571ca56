package plane

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// maxChanges is about how many records can be undone in half the time of a new start.
	maxChanges = 1000
	// steadyTimeout bounds the wait for etcd and the apiserver to stop changing and agree.
	steadyTimeout = 15 * time.Second
	pollInterval  = 25 * time.Millisecond

	// apiserverService is the last thing that a new apiserver makes, some time after it is healthy.
	apiserverService = "/registry/services/specs/default/kubernetes"
	// apiserverLease starts the key of the Lease that the apiserver renews for as long as it runs.
	apiserverLease = "/registry/leases/kube-system/apiserver-"
	ipAddresses    = "/registry/ipaddresses/"
	events         = "/registry/events/"
)

// Snapshot is all that a plane held at one moment.
type Snapshot struct {
	// Digest identifies the resources and the names of the objects. Two planes that were set up alike have the same.
	Digest  string
	records map[string]record
}

// Snapshot waits until the apiserver has made its own objects, and records them with all others.
// It deletes Events: a slow apiserver now and then writes one about its own Service, under a random name.
func (p *Plane) Snapshot(ctx context.Context) (*Snapshot, error) {
	s := &Snapshot{}
	return s, retry(ctx, steadyTimeout, func(ctx context.Context) (err error) {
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
		s.Digest, err = p.verify(ctx, s)
		return err
	})
}

// Restore undoes every change since the snapshot, and waits until the apiserver serves what it did then.
// It writes to etcd, where no finalizer, webhook or policy applies. Nothing else may be using the plane.
func (p *Plane) Restore(ctx context.Context, s *Snapshot) error {
	keys, err := p.changes(ctx, s)
	if err != nil {
		return err
	}
	if len(keys) > maxChanges {
		return fmt.Errorf("over %d objects were left, so a new start is faster", maxChanges)
	}
	if i := slices.IndexFunc(keys, definesAPI); i >= 0 {
		return fmt.Errorf("the API itself was changed, at %s", keys[i])
	}
	return retry(ctx, steadyTimeout, func(ctx context.Context) error {
		keys, err := p.changes(ctx, s)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if err := p.store(ctx, key, s.records[key].Value); err != nil {
				return err
			}
		}
		digest, err := p.verify(ctx, s)
		if err == nil && digest != s.Digest {
			return errors.New("the apiserver serves other resources or objects than at its start")
		}
		return err
	})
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

// verify returns the digest of an inventory, and fails unless etcd still equals the snapshot after it.
func (p *Plane) verify(ctx context.Context, s *Snapshot) (digest string, err error) {
	names, err := p.inventory(ctx)
	if err != nil {
		return "", err
	}
	keys, err := p.changes(ctx, s)
	if len(keys) > 0 {
		return "", fmt.Errorf("%s keeps changing", keys[0])
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(names, "\n")))), err
}

// inventory names every resource that can be watched and every object of one, in order. It lists from the
// apiserver's caches, as an informer does, and fails while they show an object that etcd does not hold.
func (p *Plane) inventory(ctx context.Context) (names []string, err error) {
	records, err := p.stored(ctx, 0)
	if err != nil {
		return nil, err
	}
	current := map[string]bool{}
	for _, r := range records {
		current[r.Revision] = true
	}
	kinds, complete, err := p.Client.Served(ctx, "list", "watch")
	if !complete {
		return nil, cmp.Or(err, errors.New("an API group does not answer"))
	}
	for _, kind := range kinds {
		resource := kind.Resource.GroupResource()
		// With a limit, a cache that is still filling passes the list on, where it would ask for a second's wait.
		list, err := p.Client.Metadata.Resource(kind.Resource).List(ctx, metav1.ListOptions{ResourceVersion: "0", Limit: math.MaxInt32})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource, err)
		}
		names = append(names, resource.String())
		for _, object := range list.Items {
			name := fmt.Sprintf("%s %s/%s", resource, object.Namespace, object.Name)
			if !current[object.ResourceVersion] {
				return nil, fmt.Errorf("the apiserver and etcd disagree about %s", name)
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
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
func retry(ctx context.Context, timeout time.Duration, step func(context.Context) error) (last error) {
	_ = wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		if err := step(ctx); err == nil || last == nil || ctx.Err() == nil {
			last = err
		}
		return last == nil, nil
	})
	return last
}
