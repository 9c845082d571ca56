package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// seatbeltProfile is the policy for macOS. A later rule wins over an earlier one.
func seatbeltProfile(o Options) string {
	var p strings.Builder
	p.WriteString(`(version 1)
(allow default)
(deny network*)
(allow network-bind network-inbound (local ip "localhost:*"))
(deny file-write*)
(allow file-write-data (subpath "/dev"))
`)
	// The rules are matched against real paths, and TMPDIR leads through a link.
	scratch, _ := filepath.EvalSymlinks(o.Scratch) // An empty path makes the profile invalid, and the subject does not start.
	fmt.Fprintf(&p, "(allow file-write* network-bind network-inbound network-outbound (subpath %q))\n", scratch)
	for _, port := range append([]int{o.API}, o.Ports...) {
		fmt.Fprintf(&p, "(allow network-outbound (remote ip \"localhost:%d\"))\n", port)
	}
	return p.String()
}
