package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"github.com/reconbench/reconbench/bench/result"
)

// selfProfileVariable names a folder for profiles of the harness itself.
const selfProfileVariable = "RECONBENCH_SELF_PROFILE"

// profileSelf writes cpu.pb.gz and heap.pb.gz when stop is called, and peak.pb.gz whenever the heap has grown by a tenth.
func profileSelf(dir string) (stop func()) {
	saveHeap := func(name string, earlier ...error) {
		var heap bytes.Buffer
		if err := errors.Join(errors.Join(earlier...), pprof.WriteHeapProfile(&heap), result.WriteFile(dir, name, heap.Bytes())); err != nil {
			fmt.Fprintf(os.Stderr, "reconbench: %s: %v\n", selfProfileVariable, err)
		}
	}
	var largest uint64
	afterCollections(func(live uint64) {
		if live > largest+largest/10 {
			largest = live
			saveHeap("peak.pb.gz")
		}
	})
	var cpu bytes.Buffer
	err := pprof.StartCPUProfile(&cpu)
	return func() {
		pprof.StopCPUProfile()
		saveHeap("heap.pb.gz", err, result.WriteFile(dir, "cpu.pb.gz", cpu.Bytes()))
	}
}
