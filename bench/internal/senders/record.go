// Package senders traces requests to the lines of the subject's own source that send them.
//
// A trial holds back the replies to a sample of requests, and takes a goroutine profile during each hold. The sender is
// sure to be waiting in that profile, so it is known if all who may be waiting for such a reply stand at the same lines.
// A [Sampler] picks the requests and makes the [Record]. A [Trace] reads it, and compares two sides.
package senders

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"time"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

// Record is a trial's holds, as its folder stores them.
type Record struct {
	Holds []Hold `json:"holds"`
	// Origin is the trial's start on the history's clock.
	Origin time.Duration `json:"origin"`
	// Stacks has each stack of the holds once, innermost frame first.
	Stacks [][]*profiles.Frame `json:"stacks"`
	// Statements describes the subject's own lines in those stacks, by "file:line", if its source was at hand.
	Statements map[string]Statement `json:"statements,omitempty"`
}

// Kind is what a request asks for. Group is empty for the core one.
type Kind struct {
	Verb        string `json:"verb"`
	Group       string `json:"group,omitzero"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitzero"`
}

// Hold is a request whose reply was held back, and who was waiting meanwhile.
type Hold struct {
	Kind
	Status   int  `json:"status"`
	Injected bool `json:"injected,omitzero"`
	Changed  bool `json:"changed,omitzero"`
	// First is set for a process's first list or watch of the resource.
	First bool `json:"first,omitzero"`
	// Phase is the index of the phase that counts the request, or -1 during start-up.
	Phase int `json:"phase"`
	// At is on the history's clock.
	At   time.Duration `json:"at"`
	Took time.Duration `json:"took"`
	// Weight is how many requests it stands for: one over its chance of being held.
	Weight float64 `json:"weight"`
	// Waiting has the indexes of the stacks that waited for any reply, or for a cache.
	Waiting []int `json:"waiting"`
}

// Encode gives gzipped JSON.
func (r Record) Encode() ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := json.NewEncoder(w).Encode(r); err != nil {
		return nil, err
	}
	err := w.Close()
	return packed.Bytes(), err
}
