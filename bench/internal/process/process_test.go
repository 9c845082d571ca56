package process_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	gops "github.com/shirou/gopsutil/v4/process"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/bench/internal/process"
)

// stubborn ignores SIGTERM, forks a child, and prints both ids.
const stubborn = `trap '' TERM; sleep 600 & echo "$$ $!"; wait`

const harnessVariable = "PROCESS_TEST_SCRATCH"

func TestProcess(t *testing.T) {
	if scratch := os.Getenv(harnessVariable); scratch != "" {
		p, err := process.Start(process.Options{Command: []string{"/bin/sh", "-c", stubborn}, Env: os.Environ(), Scratch: scratch, Output: os.Stdout})
		if err != nil {
			t.Fatal(err)
		}
		<-p.Exited()
		p.Stop(0)
		return
	}
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "process")
}

func start(script string, env ...string) (*process.Process, *gbytes.Buffer) {
	out := gbytes.NewBuffer()
	p, err := process.Start(process.Options{Command: []string{"/bin/sh", "-c", script}, Env: env, Output: out})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { p.Stop(0) })
	return p, out
}

// running returns a function that lists which of the ids printed on out are still alive.
func running(out *gbytes.Buffer) func() []int {
	Eventually(out).Should(gbytes.Say(`\d+ \d+\n`))
	return func() []int {
		var alive []int
		for field := range strings.FieldsSeq(string(out.Contents())) {
			pid, err := strconv.Atoi(field)
			Expect(err).NotTo(HaveOccurred())
			if status, err := (&gops.Process{Pid: int32(pid)}).Status(); err == nil && status[0] != gops.Zombie {
				alive = append(alive, pid)
			}
		}
		return alive
	}
}

var _ = Describe("Process", func() {
	It("inherits no variable", func() {
		GinkgoT().Setenv("USE_EXISTING_CLUSTER", "true")
		p, out := start(`echo "[$USE_EXISTING_CLUSTER]"; exit 7`)
		Eventually(p.Exited()).Should(BeClosed())
		Expect(string(out.Contents())).To(Equal("[]\n"))
		Expect(p.Status()).To(Equal("exit status 7"))
	})

	It("lets a subject end on SIGTERM", func() {
		p, out := start(`trap 'exit 0' TERM; echo up; while :; do sleep 0.05; done`, os.Environ()...)
		Eventually(out).Should(gbytes.Say("up"))
		p.Stop(time.Minute)
		Expect(p.Status()).To(Equal("exit status 0"))
	})

	It("kills a subject that ignores SIGTERM, and its children", func() {
		p, out := start(stubborn, os.Environ()...)
		alive := running(out)
		Expect(alive()).To(HaveLen(2))
		p.Stop(50 * time.Millisecond)
		Eventually(alive).Should(BeEmpty())
	})

	It("leaves nothing behind when the harness is killed", func() {
		scratch, out := GinkgoT().TempDir(), gbytes.NewBuffer()
		harness := exec.Command(os.Args[0], "-test.run=TestProcess")
		harness.Env, harness.Stdout = append(os.Environ(), harnessVariable+"="+scratch), out
		Expect(harness.Start()).To(Succeed())
		alive := running(out)
		Expect(alive()).To(HaveLen(2))

		Expect(harness.Process.Kill()).To(Succeed())
		Expect(harness.Wait()).To(MatchError(ContainSubstring("killed")))
		Eventually(alive).Should(BeEmpty())
		Expect(scratch).NotTo(BeADirectory())
	})

	It("names a program that does not exist", func() {
		_, err := process.Start(process.Options{Command: []string{"/no/such/program"}})
		Expect(err).To(MatchError(ContainSubstring("/no/such/program")))
	})

	It("reads CPU time and peak memory", func() {
		p, _ := start(`while :; do :; done`)
		Eventually(p.Usage).Should(HaveField("CPU", BeNumerically(">", 50*time.Millisecond)))
		if runtime.GOOS == "linux" {
			Expect(p.Usage()).To(HaveField("PeakRSS", BeNumerically(">", 100<<10)))
		}
	})
})

var _ = Describe("Log", func() {
	It("keeps the start and the end of any output, in bounded space", func() {
		const half = 512 << 10
		sizes := rapid.SliceOfN(rapid.IntRange(0, 900<<10), 0, 8)
		for seed := range 30 {
			var log process.Log
			var all []byte
			for i, size := range sizes.Example(seed) {
				chunk := bytes.Repeat([]byte{byte('a' + i)}, size)
				all = append(all, chunk...)
				Expect(log.Write(chunk)).To(Equal(size))
			}
			want := all
			if len(all) > 2*half {
				want = fmt.Appendf(nil, "%s\n[reconbench left out %d bytes here]\n%s", all[:half], len(all)-2*half, all[len(all)-half:])
			}
			Expect(bytes.Equal(log.Bytes(), want)).To(BeTrue(), "seed %d", seed)
		}
	})

	It("puts a panic's cause in front of the end of its stacks", func() {
		lines := strings.Split(process.End([]byte("start\npanic: nil map\n"+strings.Repeat("frame\n", 100)+"last\n")), "\n")
		Expect(lines).To(HaveLen(22))
		Expect([]string{lines[0], lines[21]}).To(Equal([]string{"panic: nil map", "last"}))
	})
})
