package dumps

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

const parkedCount = 7

// TestMain is also the program whose dumps the tests read, so that they come from the real runtime.
func TestMain(m *testing.M) {
	what := os.Getenv("DUMPS_TEST_PRINT")
	if what == "" {
		os.Exit(m.Run())
	}
	var started sync.WaitGroup
	started.Add(parkedCount)
	for range parkedCount {
		go parked(&started)
	}
	started.Wait()
	keep()
	runtime.GC()
	runtime.GC()
	var name string
	var debug int
	if _, err := fmt.Sscan(what, &name, &debug); err != nil {
		_ = syscall.Kill(os.Getpid(), syscall.SIGQUIT)
		time.Sleep(time.Hour)
	}
	_ = pprof.Lookup(name).WriteTo(os.Stdout, debug)
}

var kept [20_000]*[256]byte

//go:noinline
func keep() {
	for i := range kept {
		kept[i] = new([256]byte)
	}
}

func parked(started *sync.WaitGroup) {
	started.Done()
	select {}
}

func dump(what string) []byte {
	command := exec.Command(os.Args[0])
	command.Env = []string{"DUMPS_TEST_PRINT=" + what, "GODEBUG=memprofilerate=4096"}
	output, _ := command.CombinedOutput() // SIGQUIT makes it fail.
	return output
}

func zip(data []byte) []byte {
	var buf bytes.Buffer
	z, _ := gzip.NewWriterLevel(&buf, gzip.BestSpeed)
	_, _ = z.Write(data)
	_ = z.Close()
	return buf.Bytes()
}

// Whatever is accepted must survive the rest of an import.
func FuzzRead(f *testing.F) {
	for _, what := range []string{"goroutine 1", "goroutine 2", "quit"} {
		f.Add(dump(what))
	}
	plain, _ := gunzip(dump("goroutine 0"))
	f.Add(plain)
	f.Add([]byte("heap profile: 1: 64 [2: 128] @ heap/1048576\n1: 64 [2: 128] @ 0x2 0x9\n#\t0x1\tmain.f+0x1\tf.go:1\n\n# runtime.MemStats\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := read(bytes.NewReader(data))
		if err != nil || c.profile == nil {
			return
		}
		c.profile.Groups("", false)
		c.profile.Versions()
		g := NewWithT(t)
		g.Expect(c.profile.SamplingError()).To(BeNumerically(">=", 0))
		encoded, err := c.profile.Encode()
		g.Expect(err).NotTo(HaveOccurred())
		again, err := profiles.Parse(encoded)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.Stacks).To(HaveLen(len(c.profile.Stacks)))
	})
}

func TestDumps(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "dumps")
}
