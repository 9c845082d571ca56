package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/metrics"
	"runtime/pprof"
	"time"
)

// selfProfileVariable names a folder for profiles of the harness itself.
const selfProfileVariable = "RECONBENCH_SELF_PROFILE"

// profileSelf records cpu.pb.gz until stop is called, and keeps heap.pb.gz near the live heap's peak.
// With no folder it does nothing.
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
	ctx, cancel := context.WithCancel(context.Background())
	heapErr := make(chan error)
	go func() { heapErr <- keepPeakHeap(ctx, filepath.Join(dir, "heap.pb.gz")) }()
	return func() {
		cancel()
		pprof.StopCPUProfile()
		if err := errors.Join(<-heapErr, cpu.Close()); err != nil {
			fmt.Fprintf(os.Stderr, "reconbench: %s: %v\n", selfProfileVariable, err)
		}
	}, nil
}

// keepPeakHeap writes the heap profile anew whenever the live heap has grown by a fifth.
func keepPeakHeap(ctx context.Context, path string) error {
	live, saved := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
	for ticks := time.Tick(time.Second); ; {
		if metrics.Read(live); live[0].Value.Uint64() >= saved+saved/5 {
			saved = max(live[0].Value.Uint64(), 1<<20)
			file, err := os.Create(path)
			if err != nil {
				return err
			}
			if err := errors.Join(pprof.WriteHeapProfile(file), file.Close()); err != nil {
				return err
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}
