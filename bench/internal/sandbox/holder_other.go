//go:build !linux

package sandbox

import (
	"errors"
	"net/netip"
	"os"
	"os/exec"
)

// holder exists only on Linux.
type holder struct{ weakness string }

func startHolder(Options, *network) (*holder, error) { return nil, errors.ErrUnsupported }

func (*holder) start(*exec.Cmd) error                           { return errors.ErrUnsupported }
func (*holder) socket(string, netip.AddrPort) (*os.File, error) { return nil, errors.ErrUnsupported }
func (*holder) close()                                          {}
