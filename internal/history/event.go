// Package history is the record of what happened in a trial: its events, and the file that holds them.
//
// Everything that happens is added to one [Log], which puts it in order on one clock. A [Writer] streams the events to
// a file without the values of Secrets, and [Read] gives them back. docs/results.md describes the file.
package history

import (
	"cmp"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Format is the newest version of the file that this package reads, and the one that it writes.
const Format = 1

// Event is one thing that happened. One field after At is set.
type Event struct {
	// At counts from [Header.Started].
	At time.Duration `json:"at"`

	Header     *Header      `json:"header,omitzero"`
	Phase      string       `json:"phase,omitzero"` // the name of the one that begins
	Operation  *Operation   `json:"operation,omitzero"`
	Sent       *Sent        `json:"sent,omitzero"`
	Fault      string       `json:"fault,omitzero"` // what has just come into force
	Expect     *Expectation `json:"expect,omitzero"`
	Request    *Request     `json:"request,omitzero"`
	Change     *Change      `json:"change,omitzero"`
	Unwatched  *Unwatched   `json:"unwatched,omitzero"`
	Dial       *Dial        `json:"dial,omitzero"`
	Start      *Start       `json:"start,omitzero"`
	Exit       *Exit        `json:"exit,omitzero"`
	Checkpoint *Checkpoint  `json:"checkpoint,omitzero"`

	// Unmet holds, by check, the rules that were false after this event and that read a value which the history
	// conceals. They cannot be evaluated again. The value is the evaluation's error, or empty.
	Unmet map[string]string `json:"unmet,omitzero"`
	// Links holds where each ref of the changed object leads, if they may read such a value.
	Links []Link `json:"links,omitzero"`
}

// Link is the result of a ref's expression.
type Link struct {
	// Objects are places in [Header.Objects]. List is set if the expression gave a list, and not one name.
	Objects []int  `json:"objects,omitzero"`
	List    bool   `json:"list,omitzero"`
	Error   string `json:"error,omitzero"`
}

// Operation is a planned operation that is about to be sent. Its body is left out, since it may be a Secret's.
type Operation struct {
	// Object is its place in [Header.Objects], and Name is there for people.
	Object int    `json:"object"`
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Verb   string `json:"verb"`
	// Child is set if it acts on these children and not on the object.
	Child   string        `json:"child,omitzero"`
	Effect  bool          `json:"effect"`
	Planned time.Duration `json:"planned"`
	Lag     time.Duration `json:"lag"`
}

// Sent ends the requests of an object's latest operation.
type Sent struct {
	Object int     `json:"object"`
	Writes []Write `json:"writes,omitzero"`
	// Failed is set if the operation could not be sent.
	Failed bool `json:"failed,omitzero"`
	// Refused is why the apiserver refused the operation, if the workload allows for that.
	Refused string `json:"refused,omitzero"`
}

// Write is a version of an object, or its deletion.
type Write struct {
	UID     types.UID `json:"uid"`
	Version uint64    `json:"version,omitzero"`
	Deleted bool      `json:"deleted,omitzero"`
}

// Request is a request of the subject, as its reply is about to leave the tap.
type Request struct {
	// Process is the name of the one that sent it, if the subject has several.
	Process string `json:"process,omitzero"`
	Verb    string `json:"verb"`
	Group   string `json:"group,omitzero"`
	Version string `json:"version,omitzero"`
	// Resource is "discovery" or "other" for a path that names none.
	Resource      string `json:"resource"`
	Subresource   string `json:"subresource,omitzero"`
	Namespace     string `json:"namespace,omitzero"`
	Name          string `json:"name,omitzero"`
	LabelSelector string `json:"labelSelector,omitzero"`
	FieldSelector string `json:"fieldSelector,omitzero"`
	// MetadataOnly is set if it asked for the objects' metadata and no more.
	MetadataOnly bool `json:"metadataOnly,omitzero"`

	Status   int           `json:"status"`
	Injected bool          `json:"injected,omitzero"`
	Took     time.Duration `json:"took"`
	// LostStatus is the apiserver's own status, if a fault put an error in place of its reply.
	LostStatus int `json:"lostStatus,omitzero"`
	// Changed is set for a write that stored or removed something. ResourceVersion is that of a write's reply.
	Changed         bool   `json:"changed,omitzero"`
	ResourceVersion string `json:"resourceVersion,omitzero"`
	// Forbidden is the verb that the subject's roles lack, if that is why it was refused.
	Forbidden string `json:"forbidden,omitzero"`
	// Loopback is set for endpoints that were refused because they hold a loopback address, as every Pod's is.
	Loopback bool `json:"loopback,omitzero"`
	// Secrets are the values of a Secret that it wrote. A copy may come before the Secret's own change.
	Secrets []string `json:"-"`
	// Body is for the faults that wait for a request. It is not kept.
	Body []byte `json:"-"`
}

// Created reports whether the request made an object.
func (r Request) Created() bool {
	return r.Changed && r.Subresource == "" && cmp.Or(r.LostStatus, r.Status) == http.StatusCreated
}

// Ref names an object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitzero"`
	Name       string `json:"name"`
}

// Change is an object's new state, or its last.
type Change struct {
	Ref
	// Resource is the plural by which requests name its kind. Histories of older releases lack it.
	Resource string `json:"resource,omitzero"`
	Deleted  bool   `json:"deleted,omitzero"`
	// Concealed is set if the file has a digest in place of a secret value that stood outside a Secret's data.
	Concealed bool `json:"concealed,omitzero"`
	// Object is whole, but for its managedFields, and must not be changed.
	Object Object `json:"object,omitzero"`
	// Patch stands for Object in the file only. It is a JSON merge patch on the object's state before.
	Patch Object `json:"patch,omitzero"`
}

// Unwatched says that changes to a resource that the subject writes are missing from here on.
type Unwatched struct {
	Resource string `json:"resource"`
	Reason   string `json:"reason"`
}

// Dial is the first connection to an address that the subject's sandbox refused.
type Dial struct {
	Address string `json:"address"`
	// To is the Pod or Service that has the address, unless it belongs to the subject's own installation.
	To *Ref `json:"to,omitzero"`
}

// Start is the launch of the subject.
type Start struct {
	// Process counts the launches under one Name from 1. A subject of one process has no Name.
	Process int    `json:"process"`
	Name    string `json:"name,omitzero"`
}

// Exit is the end of a process of the subject.
type Exit struct {
	Process int    `json:"process"`
	Name    string `json:"name,omitzero"`
	Status  string `json:"status"`
	// Stopped is set if the harness ended it, for a fault or at the end of the trial.
	Stopped bool `json:"stopped,omitzero"`
}

// Checkpoint ends a phase.
type Checkpoint struct {
	// ObserverLag is the 99th percentile of the time from an event's arrival until it was judged.
	ObserverLag time.Duration `json:"observerLag"`
	// State lists the objects that exist. The content of each is that of its latest change. The [Writer] fills it in.
	State []Version `json:"state"`
}

// Version is an object as it stands at a checkpoint.
type Version struct {
	Ref
	ResourceVersion string `json:"resourceVersion"`
}
