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

// profileSelf writes cpu.pb.gz and heap.pb.gz when stop is called.
func profileSelf(dir string) (stop func()) {
	var cpu, heap bytes.Buffer
	err := pprof.StartCPUProfile(&cpu)
	return func() {
		pprof.StopCPUProfile()
		err := errors.Join(err, pprof.WriteHeapProfile(&heap), result.WriteFile(dir, "cpu.pb.gz", cpu.Bytes()), result.WriteFile(dir, "heap.pb.gz", heap.Bytes()))
		if err != nil {
			fmt.Fprintf(os.Stderr, "reconbench: %s: %v\n", selfProfileVariable, err)
		}
	}
}
