package envtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/envtest/internal/plane"
	"github.com/reconbench/reconbench/internal/address"
)

// maxPlaneAge bounds what no restore undoes: etcd's history, the apiserver's heap and the resourceVersions' length.
const maxPlaneAge = 8 * time.Minute

// Series starts clusters one after another, and saves time by keeping the control plane between them. A cluster
// gets a used plane only once that is shown to hold what it held when new. The zero value is ready to use, by
// one goroutine.
type Series struct {
	// Fresh gives every cluster a new control plane.
	Fresh bool

	last *Cluster
	// The rest describes the plane that is kept, if plane is set.
	plane    *plane.Plane
	options  Options
	started  time.Time
	snapshot *plane.Snapshot
	// unfit is why no plane was kept, if one was wanted.
	unfit error
}

// Origin says what a cluster started from.
type Origin struct {
	// Reused is set if an earlier cluster had the control plane. WhyFresh is why the last one could not be used.
	Reused   bool
	WhyFresh string
	// State is a digest of the resources and the objects' names before any controller ran, or empty if they
	// could not be listed. Revision is the highest resourceVersion by then.
	State    string
	Revision uint64
}

// Origin is zero on an existing cluster.
func (c *Cluster) Origin() Origin { return c.origin }

// Next stops the cluster before, and is otherwise like [Start]. The control plane may run until Close.
func (s *Series) Next(ctx context.Context, o Options) (_ *Cluster, err error) {
	if s.last != nil {
		// All that a cluster of our own can leave is a folder, which the next Start removes.
		if err := s.last.Stop(); err != nil && s.last.claim != nil {
			return nil, err
		}
	}
	if err := o.complete(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := withStartTimeout(ctx)
	defer cancel()
	if s.plane != nil && !s.Fresh && o.Existing == nil {
		c, err := s.reuse(ctx, o)
		if err == nil {
			s.last = c
			return c, nil
		}
		s.unfit = err
	}
	_ = s.Close() // as above
	start := s.startFresh
	if o.Existing != nil {
		start = o.Existing.join
	}
	s.last, err = start(ctx, o)
	return s.last, err
}

// SamePlane reports whether clusters with these two options can follow each other on one control plane.
func (o Options) SamePlane(other Options) bool {
	o.Seed = other.Seed
	return reflect.DeepEqual(o, other)
}

// clone keeps what the caller edits in place from passing for the options that a plane was set up with.
func (o Options) clone() Options {
	o.CRDs, o.Namespaces, o.APIServerFlags = slices.Clone(o.CRDs), slices.Clone(o.Namespaces), maps.Clone(o.APIServerFlags)
	for i, crd := range o.CRDs {
		o.CRDs[i] = crd.DeepCopy()
	}
	return o
}

func (s *Series) reuse(ctx context.Context, o Options) (*Cluster, error) {
	switch {
	case !o.SamePlane(s.options):
		return nil, errors.New("it was set up with other options")
	case time.Since(s.started) > maxPlaneAge:
		return nil, fmt.Errorf("it was over %s old", maxPlaneAge)
	case s.plane.Grown():
		return nil, errors.New("its etcd had grown large")
	}
	c := &Cluster{config: s.last.config, plane: s.plane, lent: true, ranges: s.last.ranges, versions: s.last.versions, origin: Origin{Reused: true, State: s.snapshot.Digest}}
	return c, c.prepare(ctx, o, func(ctx context.Context) error {
		if err := c.checkNoneToConvert(ctx, o.CRDs); err != nil {
			return err
		}
		return s.plane.Restore(ctx, s.snapshot)
	})
}

// prepare has fill give the control plane its contents, and then starts the controllers. If it fails, the cluster stops.
func (c *Cluster) prepare(ctx context.Context, o Options, fill func(context.Context) error) error {
	err := c.plane.While(ctx, func(ctx context.Context) (err error) {
		if err := fill(ctx); err != nil {
			return err
		}
		if c.origin.Revision, err = c.plane.Revision(ctx); err != nil {
			return err
		}
		return c.startControllers(ctx, o)
	})
	if err != nil {
		_ = c.Stop() // the cause matters more than a folder that the next Start removes
	}
	return err
}

func (s *Series) startFresh(ctx context.Context, o Options) (_ *Cluster, err error) {
	c := &Cluster{ranges: address.RangesFor(o.PodNetwork)}
	if s.unfit != nil {
		c.origin.WhyFresh, _, _ = strings.Cut(s.unfit.Error(), "; its log ends")
	}
	c.plane, err = plane.Start(ctx, plane.Options{
		APIServer: o.Binaries.APIServer, Etcd: o.Binaries.Etcd, Services: c.ranges.Services, APIServerFlags: o.APIServerFlags, Bare: o.Controllers == None,
	})
	if err != nil {
		return nil, fmt.Errorf("starting the cluster: %w", err)
	}
	c.config = c.plane.Config
	err = c.prepare(ctx, o, func(ctx context.Context) (err error) {
		if err := c.install(ctx, o); err != nil {
			return err
		}
		if s.snapshot, s.unfit = c.plane.Snapshot(ctx); s.unfit == nil {
			c.origin.State = s.snapshot.Digest
		}
		c.versions.APIServer, c.versions.Etcd, err = c.plane.Versions(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("starting the cluster: %w", err)
	}
	// kube-controller-manager has queues and expectations of its own, which no restore reaches.
	if c.lent = !s.Fresh && o.Controllers != Real && s.unfit == nil; c.lent {
		s.plane, s.options, s.started = c.plane, o.clone(), time.Now()
	}
	return c, nil
}

// Close stops the last cluster and its control plane.
func (s *Series) Close() (err error) {
	if s.last != nil {
		err = s.last.Stop()
	}
	if s.plane != nil {
		err = errors.Join(err, s.plane.Stop())
	}
	s.last, s.plane = nil, nil
	return err
}
