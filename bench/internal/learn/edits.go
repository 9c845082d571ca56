package learn

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

// editLog follows the workload's edits to children. A checkpoint cannot show whether one was undone, since the
// child may have been deleted and made again by then.
type editLog struct {
	kinds   map[string]bool
	editing map[int]bool
	writes  map[int][]history.Write
	// versions starts with each child's last state before the phase.
	versions map[types.UID][]*history.Change
}

func newEditLog(h *history.Header) editLog {
	l := editLog{kinds: map[string]bool{}, editing: map[int]bool{}, writes: map[int][]history.Write{}, versions: map[types.UID][]*history.Change{}}
	for _, set := range h.Sets {
		for _, child := range set.Children {
			l.kinds[child.Kind] = l.kinds[child.Kind] || set.Learned && len(child.Rules) == 0
		}
	}
	return l
}

func (l editLog) apply(e history.Event) {
	switch op, c := e.Operation, e.Change; {
	case op != nil:
		l.editing[op.Object] = op.Child != "" && op.Verb == "update"
	case e.Sent != nil && l.editing[e.Sent.Object]:
		l.writes[e.Sent.Object] = append(l.writes[e.Sent.Object], e.Sent.Writes...)
	case c != nil && !c.Bookkeeping() && l.kinds[c.Kind]:
		id := c.Object.Unstructured().GetUID()
		l.versions[id] = append(l.versions[id], c)
	}
}

// conclude notes which edits were undone, and starts afresh.
func (l editLog) conclude(families map[int]*driven) {
	for object, writes := range l.writes {
		for _, w := range writes {
			versions, written := l.versions[w.UID], strconv.FormatUint(w.Version, 10)
			i := slices.IndexFunc(versions, func(c *history.Change) bool { return c.Object.Unstructured().GetResourceVersion() == written })
			d := families[object]
			if i < 1 || d == nil {
				continue
			}
			after, last := flat.Fields(versions[i].Object), flat.Fields(versions[len(versions)-1].Object)
			for _, path := range flat.Changed(versions[i-1].Object, versions[i].Object) {
				if !flat.InStatus(path) {
					d.undone = lists.With(d.undone, topic{versions[i].Kind, path}, last[path] != after[path])
				}
			}
		}
	}
	for id, versions := range l.versions {
		l.versions[id] = []*history.Change{versions[len(versions)-1]}
	}
}
