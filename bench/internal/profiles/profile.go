// Package profiles says what a pprof profile holds: which goroutines, whose memory, and which libraries.
package profiles

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/reconbench/reconbench/internal/lists"
)

// The sample types that the Go runtime writes.
const (
	Goroutines   = "goroutine"
	AllocObjects = "alloc_objects"
	AllocSpace   = "alloc_space"
	InuseObjects = "inuse_objects"
	InuseSpace   = "inuse_space"
	CPU          = "cpu"
)

// maxFrames bounds memory, since a small file can name one long location very many times.
const maxFrames = 20_000_000

// Profile is a pprof profile, cut down to stacks and their values.
type Profile struct {
	// Types names each of a stack's values.
	Types  []string
	Stacks []Stack
	// Period is the mean number of bytes between the samples of a heap profile.
	Period   int64
	Comments []string
}

// Stack is a call stack, innermost frame first.
type Stack struct {
	Frames []*Frame
	Values []int64
}

// Frame is a line of a function.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int64  `json:"line"`
}

// NewFrame drops the function's type arguments. Only the protobuf format has them, and they name other packages.
func NewFrame(function, file string, line int64) *Frame {
	if i, j := strings.Index(function, "["), strings.LastIndex(function, "]"); i >= 0 && j > i {
		function = function[:i] + "[...]" + function[j+1:]
	}
	return &Frame{Function: function, File: file, Line: line}
}

// Parse reads a pprof file that the harness wrote or captured.
func Parse(data []byte) (*Profile, error) {
	p, err := profile.ParseData(data)
	if err != nil {
		return nil, err
	}
	return Convert(p)
}

// Convert cuts down a valid profile.
func Convert(p *profile.Profile) (*Profile, error) {
	out := &Profile{Period: p.Period, Comments: p.Comments, Stacks: make([]Stack, 0, len(p.Sample))}
	out.Types = lists.Map(p.SampleType, func(t *profile.ValueType) string { return t.Type })
	frames := make(map[*profile.Location][]*Frame, len(p.Location))
	for _, location := range p.Location {
		for _, line := range location.Line {
			if line.Function != nil {
				frames[location] = append(frames[location], NewFrame(line.Function.Name, line.Function.Filename, line.Line))
			}
		}
	}
	total := 0
	for _, sample := range p.Sample {
		stack := Stack{Values: sample.Value, Frames: make([]*Frame, 0, len(sample.Location))}
		for _, location := range sample.Location {
			stack.Frames = append(stack.Frames, frames[location]...)
			if total += len(frames[location]); total > maxFrames {
				return nil, errors.New("the profile is over the limit of 20 million frames")
			}
		}
		out.Stacks = append(out.Stacks, stack)
	}
	return out, nil
}

// Has reports whether the profile has values of all these sample types.
func (p *Profile) Has(types ...string) bool {
	return !slices.ContainsFunc(types, func(t string) bool { return !slices.Contains(p.Types, t) })
}

// Encode writes a goroutine or heap profile as a gzipped pprof file.
func (p *Profile) Encode() ([]byte, error) {
	out := &profile.Profile{Period: p.Period, Comments: p.Comments, PeriodType: &profile.ValueType{Type: Goroutines, Unit: "count"}}
	if p.Has(InuseSpace) {
		out.PeriodType = &profile.ValueType{Type: "space", Unit: "bytes"}
	}
	for _, name := range p.Types {
		unit := "count"
		if strings.HasSuffix(name, "_space") {
			unit = "bytes"
		}
		out.SampleType = append(out.SampleType, &profile.ValueType{Type: name, Unit: unit})
	}
	// The mapping tells pprof that no binary is needed to name the frames.
	mapping := &profile.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}
	out.Mapping = []*profile.Mapping{mapping}
	locations := map[Frame]*profile.Location{}
	for _, stack := range p.Stacks {
		sample := &profile.Sample{Value: stack.Values}
		for _, f := range stack.Frames {
			if locations[*f] == nil {
				id := uint64(len(locations) + 1)
				// With a SystemName equal to its Name, pprof would take a generic function for C++ and shorten it.
				function := &profile.Function{ID: id, Name: f.Function, Filename: f.File}
				locations[*f] = &profile.Location{ID: id, Mapping: mapping, Line: []profile.Line{{Function: function, Line: f.Line}}}
				out.Function, out.Location = append(out.Function, function), append(out.Location, locations[*f])
			}
			sample.Location = append(sample.Location, locations[*f])
		}
		out.Sample = append(out.Sample, sample)
	}
	var buf bytes.Buffer
	err := out.Write(&buf)
	return buf.Bytes(), err
}

// has reports whether any frame matches.
func (s Stack) has(matches func(*Frame) bool) bool { return slices.ContainsFunc(s.Frames, matches) }

// calls reports whether the name of any function in the stack contains any of the substrings.
func (s Stack) calls(substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(sub string) bool {
		return s.has(func(f *Frame) bool { return strings.Contains(f.Function, sub) })
	})
}

// calls is true if any of the stacks does.
func (p *Profile) calls(substrings ...string) bool {
	return slices.ContainsFunc(p.Stacks, func(s Stack) bool { return s.calls(substrings...) })
}
