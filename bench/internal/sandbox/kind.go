package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/reconbench/reconbench/envtest/tempdir"
)

// Kind is a way to confine a subject.
type Kind string

// The kinds, from the most like a Pod to the least.
const (
	Namespaces Kind = "namespaces"
	Landlock   Kind = "landlock"
	Seatbelt   Kind = "sandbox-exec"
	None       Kind = "none"
)

// Variable names the one kind to use, in place of the best that works.
const Variable = "RECONBENCH_SANDBOX"

// OwnPorts reports whether subjects with the same fixed port can run side by side.
func (k Kind) OwnPorts() bool { return k == Namespaces || k == Landlock }

// Choose returns the best kind that works on this machine. weakness says what it cannot protect or record, if anything.
func Choose() (kind Kind, weakness string, err error) {
	kinds := []Kind{Namespaces, Landlock, None}
	if runtime.GOOS == "darwin" {
		kinds = []Kind{Seatbelt, None}
	}
	if named := Kind(os.Getenv(Variable)); slices.Contains(kinds, named) {
		kinds = []Kind{named}
	} else if named != "" {
		return "", "", fmt.Errorf("%s is %q, and must be one of %v", Variable, named, kinds)
	}
	for _, kind = range kinds {
		if weakness, err = try(kind); err == nil {
			return kind, weakness, nil
		}
	}
	return "", "", fmt.Errorf("%s=%s does not work on this machine, so unset it: %w", Variable, kind, err)
}

const unrecorded = "a subject's dials to its Pods are not recorded, so the errors of one that waits for its application count against it"

// try sets a whole sandbox up, because Ubuntu lets a program make namespaces and then refuses it every mount.
func try(kind Kind) (weakness string, err error) {
	switch kind {
	case None:
		return "there is no sandbox, so a subject has your files and your network, and " + unrecorded, nil
	case Seatbelt:
		_, err := os.Stat(sandboxExec)
		return "on macOS, " + unrecorded, err
	}
	scratch, err := tempdir.New(os.TempDir(), "sandbox")
	if err != nil {
		return "", err
	}
	defer func() { _ = scratch.Remove() }()
	s, err := Open(Options{Kind: kind, Scratch: scratch.Path})
	if err != nil {
		return "", err
	}
	defer s.Close()
	return s.holder.weakness, nil
}
