package profiles

import (
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

const restRequest = "k8s.io/client-go/rest.(*Request)."

// Awaited returns what a goroutine waits for in order to start a controller, or nothing.
func (p *Profile) Awaited() result.BlockerCause {
	syncsSource := func(f *Frame) bool {
		return strings.Contains(f.Function, ".WaitForSync") && strings.Contains(f.Function, "controller-runtime/pkg/")
	}
	switch {
	case p.calls("leaderelection.(*LeaderElector).acquire"):
		return result.BlockedByLease
	case p.calls("client-go/tools/cache.WaitForCacheSync", "client-go/tools/cache.WaitForNamedCacheSync"),
		slices.ContainsFunc(p.Stacks, func(s Stack) bool { return s.has(syncsSource) }):
		return result.BlockedByCache
	}
	return ""
}

// AwaitsReply reports whether a goroutine has sent an HTTP request, to anywhere, and has no reply yet.
func (s Stack) AwaitsReply() bool { return s.calls("net/http.send", ".RoundTrip") }

// AwaitsCache reports whether a goroutine is getting an informer from controller-runtime, which waits for a new one to fill.
func (s Stack) AwaitsCache() bool {
	return s.has(func(f *Frame) bool {
		return f.inCacheOfControllerRuntime() && strings.Contains(f.Function, "nformers") && strings.HasSuffix(f.Function, ").Get")
	})
}

// FillsCache reports whether a goroutine lists or watches for an informer of controller-runtime.
func (s Stack) FillsCache() bool {
	return s.calls("client-go/tools/cache.") && s.calls(restRequest) && !s.AwaitsCache() &&
		s.has((*Frame).inCacheOfControllerRuntime)
}

func (f *Frame) inCacheOfControllerRuntime() bool {
	return f.Package() == "sigs.k8s.io/controller-runtime/pkg/cache/internal"
}

// MaySend is false if a goroutine's request surely has another verb, or is for discovery or an event recorder.
func (s Stack) MaySend(verb string) bool {
	i := s.clientCall()
	switch {
	case i < 0:
		return true
	case s.calls("client-go/discovery.", "client-go/tools/record.recordEvent", "client-go/tools/events.recordEvent"):
		return false
	case s.calls(restRequest + "Watch"):
		return verb == "watch"
	case s.calls("client-go/tools/pager."):
		return verb == "list"
	case i == len(s.Frames) || !within(s.Frames[i].Package(), "k8s.io/client-go", "sigs.k8s.io/controller-runtime/pkg/client"):
		return true
	}
	// These libraries name their methods after the verb, as in UpdateStatus.
	function := s.Frames[i].Function
	method := strings.ToLower(function[strings.LastIndex(function, ".")+1:])
	for _, known := range []string{"get", "list", "create", "update", "patch", "delete"} {
		if strings.HasPrefix(method, known) {
			return strings.HasPrefix(verb, known)
		}
	}
	return true
}

// clientCall returns the index of the frame that called client-go's REST client, or -1 if that is not in the stack.
func (s Stack) clientCall() int {
	for i, f := range slices.Backward(s.Frames) {
		if strings.HasPrefix(f.Function, restRequest) {
			return i + 1
		}
	}
	return -1
}

// OwnFrames returns the calls in the program's own code that led to a request or a wait, innermost first, with their
// files named from the module's root. It leaves out generated code, and a transport of the program's.
func (s Stack) OwnFrames(module string) []Frame {
	var frames []Frame
	for _, f := range s.Frames[max(0, s.clientCall()):] {
		if f.own(module) && !f.generated() && !f.isRuntimeOrWrapper() {
			frames = append(frames, Frame{Function: f.enclosing(), File: f.fileIn(module), Line: f.Line})
		}
	}
	return frames
}

// fileIn gives only the file's name if nothing shows its folder, as for a main package built without -trimpath.
func (f *Frame) fileIn(module string) string {
	if file, ok := strings.CutPrefix(f.File, module+"/"); ok && module != "" {
		return file
	}
	// An inlined closure is named after its caller, which may be in another package.
	if dir, ok := strings.CutPrefix(f.Package(), module+"/"); ok && strings.HasSuffix(path.Dir(f.File), "/"+dir) {
		return path.Join(dir, path.Base(f.File))
	}
	return path.Base(f.File)
}

// Workers tells busy workers from idle ones in a program that has no metrics for that. It learns which functions are
// workers by seeing them wait on a work queue. The zero value knows none.
type Workers struct{ takers map[string]bool }

// Busy counts the goroutines that are in such a function, and not waiting on the queue.
func (w *Workers) Busy(p *Profile) (busy int64) {
	if w.takers == nil {
		w.takers = map[string]bool{}
	}
	for _, s := range p.Stacks {
		if taker := s.queueTaker(); taker != "" {
			w.takers[taker] = true
		}
	}
	for _, s := range p.Stacks {
		if s.queueTaker() == "" && s.has(func(f *Frame) bool { return w.takers[f.Function] }) {
			busy += s.Values[0]
		}
	}
	return busy
}

// queueTaker returns the function that waits for a work queue's next item, if any does.
func (s Stack) queueTaker() string {
	waiting := false
	for _, f := range s.Frames {
		switch {
		case strings.HasSuffix(f.Function, ".GetWithPriority"): // controller-runtime's queue, or its wrapper of client-go's
			waiting = true
		case strings.Contains(f.Function, "client-go/util/workqueue."):
			waiting = waiting || strings.HasSuffix(f.Function, ".Get")
		case waiting:
			return f.Function
		}
	}
	return ""
}
