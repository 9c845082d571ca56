package measure

import (
	"errors"
	"io/fs"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
)

// Senders is who sent a side's requests.
type Senders struct {
	// Trace is empty if no trial of the side was traced.
	senders.Trace
	// Dir is the folder of that trial.
	Dir       string
	ambiguous map[string]bool
}

// ReadSenders reads the valid trial of a side that was traced.
func ReadSenders(f *result.Folder, side result.Side) (Senders, error) {
	for _, t := range f.Trials {
		if t.Side != side.Name || t.Invalid != "" {
			continue
		}
		trace, err := load(newReader(f, t), result.SendersFile, func(data []byte) (*senders.Trace, error) { return senders.Read(data, t, side.Module) })
		if err == nil {
			return Senders{*trace, t.Dir, ambiguousResources(f.Trials)}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Senders{}, err
		}
	}
	return Senders{}, nil
}

// StarterOf returns the line whose read started the cache of a kind, or "".
func (s Senders) StarterOf(kind schema.GroupKind) string {
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return s.Starter(func(k senders.Kind) bool { return k.Group == plural.Group && k.Resource == plural.Resource })
}

// RequestPart returns the kind of request that a metric such as api/get/pods counts.
func RequestPart(metric string) (Part, bool) {
	kind, ok := strings.CutPrefix(metric, "api/")
	return Part{By: "request", Name: kind}, ok && strings.Contains(kind, "/")
}

// LineOfExtra returns the line at which a side sends more of a kind of request than another, in a row, or "".
func (s Senders) LineOfExtra(other Senders, metric, phase string, part Part, extra float64) string {
	q := senders.Query{Phase: phase, Kind: func(k senders.Kind) bool { return requestName(k.Requests(), s.ambiguous) == part.Name }}
	switch _, ofOneKind := RequestPart(metric); {
	case metric == unchangedWrites:
		q.Only = senders.Hold.Unchanged
	case metric == conflicts:
		q.Only = senders.Hold.Conflict
	case metric != Requests && metric != Writes && !ofOneKind:
		return ""
	}
	return s.ExtraLine(&other.Trace, q, extra)
}
