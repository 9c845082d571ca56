package profiles

import (
	"slices"
	"strings"
)

// DropTracing removes what goroutine profiles cost outside the profiler: serving a connection for each, and the
// background collection of their garbage, which cannot be told from that of the program's own.
func (p *Profile) DropTracing(module string) {
	p.Stacks = slices.DeleteFunc(p.Stacks, func(s Stack) bool {
		return s.calls("runtime.gcBgMarkWorker", "runtime.bgsweep", "runtime.bgscavenge") || s.onlyServes(module)
	})
}

// onlyServes is true of an HTTP server's work outside the program's handlers, and without the TLS that webhooks use.
func (s Stack) onlyServes(module string) bool {
	for _, f := range s.Frames {
		switch {
		case !f.standard(module):
			return false
		case f.Function == "net/http.(*conn).serve", f.Function == "net/http.(*Server).Serve", strings.HasPrefix(f.Function, "net/http.(*connReader)."):
			return !s.calls("crypto/tls.")
		}
	}
	return false
}
