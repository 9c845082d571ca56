package learn

import (
	"cmp"
	"io"
	"iter"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// stillness is how long no object must have changed for a checkpoint that did not settle to be compared.
const stillness = 500 * time.Millisecond

// Read reduces a trial's history. It shows the listeners each event and the state after it, so that nobody folds it again.
func Read(from io.Reader, record result.Trial, listeners ...func(history.Event, *state.State)) (*Trial, error) {
	return ReadEvents(history.Read(from), record, listeners...)
}

// ReadEvents is [Read] for a history that is decoded already.
func ReadEvents(events iter.Seq2[history.Event, error], record result.Trial, listeners ...func(history.Event, *state.State)) (*Trial, error) {
	r := reader{Trial: &Trial{record: record}, flat: map[history.Ref]flatNode{}, fieldSets: fieldSets{}, pending: map[int]*driven{}}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if e.Header != nil {
			r.begin(e.Header)
		}
		r.apply(e)
		for _, listen := range listeners {
			listen(e, r.State)
		}
	}
	if record.Runaway != nil {
		r.LastRewritten = r.recent.fieldAt(r.recent.last)
	}
	r.masker.words = r.sharedWords()
	for index, snapshots := range r.snapshots {
		r.addFamilies(index, snapshots)
		r.snapshots[index] = nil
	}
	return r.Trial, nil
}

type reader struct {
	*Trial
	*state.State
	masker    masker
	edits     editLog
	recent    recentChanges
	flat      map[history.Ref]flatNode
	fieldSets fieldSets
	// snapshots has an entry for each checkpoint. They are masked at the end, when all words are known.
	snapshots []map[int]*familySnapshot
	takeover  takeover
	// pods has the labels of all Pods and templates under each one of them, once a checkpoint has needed them.
	pods map[label][]labels.Set
	// pending has an entry for each object that is compared, and anyUpdate goes with it.
	pending   map[int]*driven
	anyUpdate bool
}

// familySnapshot is the objects of a family as they stood at a checkpoint.
type familySnapshot struct {
	driven
	nodes    []state.Object
	found    map[history.Ref]map[string]defect
	takeover takeover
}

// flatNode spares flattening an object that has not changed.
type flatNode struct {
	version string
	fields  map[string]value
}

func (r *reader) begin(h *history.Header) {
	r.key, r.State, r.masker = h.Key, state.Of(h), masker{prefix: h.Prefix, known: map[string]value{}}
	r.edits, r.recent.rollouts = newEditLog(h), history.Streaks{}
	for i, o := range h.Objects {
		set := h.Set(o.Set)
		if r.parents = append(r.parents, parent{o, set, r.Label(i)}); set.Learned {
			r.pending[i], r.pending[state.None] = &driven{}, &driven{}
		}
	}
}

func (r *reader) apply(e history.Event) {
	if c := e.Change; c != nil && !c.Bookkeeping() {
		r.recent.changed(r.Content(c.Ref), c, e.At)
	}
	r.Apply(e)
	r.edits.apply(e)
	r.takeover.apply(e)
	switch {
	case e.Operation != nil:
		r.operation(e.Operation)
		r.recent.rollouts = history.Streaks{}
	case e.Fault != "":
		r.recent.rollouts = history.Streaks{}
	case e.Sent != nil:
		if d := r.pending[e.Sent.Object]; d != nil && !d.tampered {
			d.refusal = cmp.Or(d.refusal, r.masker.mask(e.Sent.Refused, "").text)
		}
	case e.Checkpoint != nil && len(r.checkpoints) < len(r.record.Phases):
		r.checkpoint(e)
	}
}

func (r *reader) operation(op *history.Operation) {
	r.anyUpdate = r.anyUpdate || op.Verb == "update" && op.Child == ""
	d := r.pending[op.Object]
	switch {
	case d == nil:
	case op.Child != "":
		d.tampered = true
		for _, child := range r.parents[op.Object].set.Children {
			if child.Name == op.Child && op.Verb == "delete" {
				d.lost = lists.With(d.lost, child.Kind, true)
			}
		}
	case op.Verb == "create":
		*d = driven{created: true}
	case op.Verb == "update":
		d.updated, d.aged = true, true
	}
}

func (r *reader) checkpoint(e history.Event) {
	phase := r.record.Phases[len(r.checkpoints)]
	c := checkpoint{rewrites: r.recent.endPhase(e.At, phase.Steady != nil), made: map[string]int{}}
	for o := range r.Objects() {
		if o.Made {
			r.madeKinds = lists.With(r.madeKinds, o.Kind, true)
		}
		if o.Made && !o.Gone {
			c.made[o.Kind]++
		}
	}
	for _, v := range phase.Violations {
		r.faulted = lists.With(r.faulted, fault{len(r.checkpoints), v.Object}, true)
	}
	var snapshots map[int]*familySnapshot
	// One that timed out on a violation has had all the time there is. A subject may also be busy for good, as with
	// dialling its application, long after its objects are done. One with a backlog may only be slow.
	if !phase.Down && (len(phase.Outstanding) == 0 || len(phase.Violations) > 0 || !phase.Backlogged && e.At-r.recent.progressed >= stillness) {
		r.edits.conclude(r.pending)
		snapshots, c.families, c.anyUpdate, r.anyUpdate = r.snapshot(), map[int]*family{}, r.anyUpdate, false
	}
	clear(r.edits.writes) // A later phase may delete the object before the subject has come to an edit.
	r.checkpoints, r.snapshots = append(r.checkpoints, c), append(r.snapshots, snapshots)
}

func (r *reader) snapshot() map[int]*familySnapshot {
	all := map[int]*familySnapshot{}
	for object, d := range r.pending {
		all[object], *d = &familySnapshot{driven: *d}, driven{aged: d.aged, tampered: d.tampered}
	}
	for n := range r.Objects() {
		if s := all[n.Parent]; s != nil && (n.Link == state.Itself || n.Written) {
			s.nodes = append(s.nodes, *n)
		}
	}
	for object, s := range all {
		if object != state.None {
			s.found, s.takeover = r.findDefects(s.nodes), r.takeover
		}
	}
	r.pods = nil
	return all
}

// addFamilies lets a checkpoint share the members that are as at the one before, since a run keeps all its trials.
func (r *reader) addFamilies(index int, snapshots map[int]*familySnapshot) {
	c := &r.checkpoints[index]
	for object, s := range snapshots {
		f := r.familyOf(s)
		if before := r.before(index, object); before != nil && reflect.DeepEqual(f.members, before.members) {
			f.members = before.members
		}
		c.families[object] = f
	}
	c.effects = countEffects(c.families)
}

func (r *reader) familyOf(s *familySnapshot) *family {
	f := &family{driven: s.driven}
	for _, n := range s.nodes {
		r.addMember(f, &n)
		for about, d := range s.found[n.Ref] {
			d.slot = r.slotOf(&n)
			f.defects = lists.With(f.defects, topic{n.Kind, about}, d)
		}
	}
	if s.takeover.started && !s.takeover.operated {
		r.noteEffects(s.takeover, f, s.nodes)
	}
	return f
}

func (r *reader) addMember(f *family, n *state.Object) {
	slot := r.slotOf(n)
	if n.Lost {
		f.replaced = lists.With(f.replaced, slot, true)
	}
	if n.Gone {
		if n.Removed {
			f.removed = lists.With(f.removed, slot, true)
		}
		return
	}
	m := &member{
		kind: n.Kind, uid: string(n.Content.Unstructured().GetUID()), name: r.masker.mask(r.FullName(n.Namespace, n.GeneratedName()), ""),
		link: n.Link, made: n.Made, deleting: n.Terminating(), fields: r.fieldsOf(n),
	}
	if other := f.members[slot]; other != nil {
		m = alike(other, m)
	}
	f.members = lists.With(f.members, slot, m)
}

func (r *reader) nameOf(n *state.Object) string {
	if n.Parent == state.None {
		return ""
	}
	return r.parents[n.Parent].Name
}

func (r *reader) slotOf(n *state.Object) string {
	if n.Link == state.Itself {
		return ""
	}
	name := n.GeneratedName()
	if n.Parent == state.None && n.Namespace != "" {
		name = n.Namespace + "/" + name
	}
	return n.Kind + " " + r.masker.mask(name, r.nameOf(n)).text
}

// fieldsOf keeps the fields that are the subject's work: of a child that another made, only labels and annotations.
func (r *reader) fieldsOf(n *state.Object) map[string]value {
	version := n.Content.Unstructured().GetResourceVersion()
	if known := r.flat[n.Ref]; known.version == version && known.fields != nil {
		return known.fields
	}
	fields, name := map[string]value{}, r.nameOf(n)
	for path, text := range flat.Fields(n.Content) {
		own := n.Made || strings.HasPrefix(path, flat.Step+".metadata"+flat.Step+".labels") || strings.HasPrefix(path, flat.Step+".metadata"+flat.Step+".annotations")
		if flat.InStatus(path) {
			own = n.StatusWritten
		}
		if !own && n.Link != state.Itself {
			continue
		}
		path, v := r.masker.mask(path, name).text, r.masker.mask(text, name)
		if other, taken := fields[path]; taken && other != v { // Two generated keys.
			v = value{varies: true}
		}
		fields[path] = v
	}
	fields = r.fieldSets.share(fields)
	r.flat[n.Ref] = flatNode{version, fields}
	return fields
}

// countField stands for the number of objects in a slot, where that is more than one.
const countField = flat.Step + "(count)"

// alike merges two objects of one slot, whatever their order. Where they differ, the field varies.
func alike(a, b *member) *member {
	m := &member{kind: a.kind, name: value{text: a.name.text, trace: a.name.text}, link: max(a.link, b.link), made: a.made && b.made, deleting: a.deleting && b.deleting, fields: maps.Clone(a.fields)}
	for _, path := range keysOf(a.fields, b.fields) {
		if a.fields[path].text != b.fields[path].text {
			m.fields[path] = value{varies: true}
		} else if v := m.fields[path]; !v.varies {
			m.fields[path] = value{text: v.text, trace: v.text}
		}
	}
	before, _ := strconv.Atoi(a.fields[countField].text)
	count := strconv.Itoa(max(1, before) + 1)
	m.fields[countField] = value{text: count, trace: count}
	return m
}
