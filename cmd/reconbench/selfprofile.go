package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
)

// selfProfileVariable names a folder for profiles of the harness itself.
const selfProfileVariable = "RECONBENCH_SELF_PROFILE"

// profileSelf records cpu.pb.gz until stop is called, and then writes heap.pb.gz. With no folder it does nothing.
func profileSelf(dir string) (stop func(), err error) {
	if dir == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	cpu, err := os.Create(filepath.Join(dir, "cpu.pb.gz"))
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(cpu); err != nil {
		return nil, errors.Join(err, cpu.Close())
	}
	return func() {
		pprof.StopCPUProfile()
		var heap bytes.Buffer
		if err := errors.Join(cpu.Close(), pprof.WriteHeapProfile(&heap), os.WriteFile(filepath.Join(dir, "heap.pb.gz"), heap.Bytes(), 0o644)); err != nil {
			fmt.Fprintf(os.Stderr, "reconbench: %s: %v\n", selfProfileVariable, err)
		}
	}, nil
}
