package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"

	"github.com/reconbench/reconbench/bench/result"
)

// selfProfileVariable names a folder for profiles of the harness itself.
const selfProfileVariable = "RECONBENCH_SELF_PROFILE"

// profileSelf records cpu.pb.gz until stop is called, and then writes heap.pb.gz. peak.pb.gz is the heap when it was
// largest. With no folder it does nothing.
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
	saveHeap := func(name string, earlier error) {
		var heap bytes.Buffer
		if err := errors.Join(earlier, pprof.WriteHeapProfile(&heap), result.WriteFile(dir, name, heap.Bytes())); err != nil {
			fmt.Fprintf(os.Stderr, "reconbench: %s: %v\n", selfProfileVariable, err)
		}
	}
	var saved uint64
	afterCollections(func(live uint64) {
		if live > saved+saved/10 {
			saved = live
			saveHeap("peak.pb.gz", nil)
		}
	})
	return func() {
		pprof.StopCPUProfile()
		saveHeap("heap.pb.gz", cpu.Close())
	}, nil
}
