package tap

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/fault"
)

var errInjected = errors.New("fault injected by reconbench")

// injector gives each kind of request a random stream of its own, begun afresh when the faults are
// set. So the n-th request of a kind meets the same fate in every trial, whatever other requests
// came before it or between.
type injector struct {
	seed uint64

	mu      sync.Mutex
	faults  fault.API
	epoch   int
	streams map[Kind]*rand.Rand
}

// SetFaults replaces the faults in force.
func (i *injector) SetFaults(faults fault.API) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.faults, i.streams = faults, map[Kind]*rand.Rand{}
	i.epoch++
}

func (i *injector) current() fault.API {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.faults
}

// decide returns the failure to answer a request with, or nil.
func (i *injector) decide(x *exchange) *apierrors.StatusError {
	i.mu.Lock()
	defer i.mu.Unlock()
	f := i.faults
	if !x.info.IsResourceRequest || f.Conflicts+f.Throttles+f.Errors <= 0 {
		return nil
	}
	kind := x.outcome().Kind
	if i.streams[kind] == nil {
		stream := fnv.New64a()
		fmt.Fprintln(stream, i.epoch, kind)
		i.streams[kind] = rand.New(rand.NewPCG(i.seed, stream.Sum64()))
	}
	switch draw := i.streams[kind].Float64(); {
	case draw < f.Throttles:
		return apierrors.NewTooManyRequests(errInjected.Error(), 1) // the apiserver's own shortest wait
	case draw < f.Throttles+f.Errors:
		return apierrors.NewInternalError(errInjected)
	case draw < f.Throttles+f.Errors+f.Conflicts && x.canConflict():
		return apierrors.NewConflict(schema.GroupResource{Group: x.info.APIGroup, Resource: x.Resource}, x.info.Name, errInjected)
	}
	return nil
}

// canConflict is true of updates, and of patches that name a resourceVersion. The apiserver retries
// any other patch itself, so a program is right not to expect a conflict from one.
func (x *exchange) canConflict() bool {
	return x.Verb == "update" || (x.Verb == "patch" && (bytes.Contains(x.Body, []byte(`"resourceVersion"`)) || bytes.Contains(x.Body, []byte("/metadata/resourceVersion"))))
}
