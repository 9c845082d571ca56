package process_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	gops "github.com/shirou/gopsutil/v4/process"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/internal/process"
)

// stubborn ignores SIGTERM, forks a child, and prints both ids.
const stubborn = `trap '' TERM; sleep 600 & echo "$$ $!"; wait`

// deserter is stubborn with a child that leaves the process group and the session, and only then prints both ids.
const deserter = `trap '' TERM; setsid sh -c 'echo "$0 $$"; exec sleep 600' $$ & wait`

// With these set, the test binary is a harness that runs the script: with no scratch folder, as a build.
const scriptVariable, scratchVariable = "PROCESS_TEST_SCRIPT", "PROCESS_TEST_SCRATCH"

func runHarness(script, scratch string) error {
	o := process.Options{Command: []string{"/bin/sh", "-c", script}, Env: os.Environ(), Scratch: scratch, Output: os.Stdout}
	if scratch == "" {
		return process.Run(context.Background(), o)
	}
	p, err := process.Start(o)
	if err == nil {
		<-p.Exited()
		p.Stop(0)
	}
	return err
}

func TestProcess(t *testing.T) {
	if script := os.Getenv(scriptVariable); script != "" {
		t.Fatal("the harness was not killed:", runHarness(script, os.Getenv(scratchVariable)))
	}
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "process")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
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

	needs := func(script string) {
		if script == deserter && runtime.GOOS != "linux" {
			Skip("only Linux can find a child that left the group")
		}
	}

	DescribeTable("kills a subject that ignores SIGTERM, and its children, but not another run's", func(script string) {
		needs(script)
		p, out := start(script, os.Environ()...)
		_, otherOut := start(script, os.Environ()...)
		alive, others := running(out), running(otherOut)
		Expect(alive()).To(HaveLen(2))
		p.Stop(50 * time.Millisecond)
		Eventually(alive).Should(BeEmpty())
		Expect(others()).To(HaveLen(2))
	},
		Entry("in its group", stubborn),
		Entry("in a session of their own", deserter),
	)

	// killHarness returns once nothing is left of the script.
	killHarness := func(script, scratch string, meanwhile ...syscall.Signal) {
		GinkgoHelper()
		out := gbytes.NewBuffer()
		harness := exec.Command(os.Args[0], "-test.run=TestProcess")
		harness.Env, harness.Stdout = append(os.Environ(), scriptVariable+"="+script, scratchVariable+"="+scratch), out
		harness.SysProcAttr, harness.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
		Expect(harness.Start()).To(Succeed())
		alive := running(out)
		Expect(alive()).To(HaveLen(2))
		for _, signal := range meanwhile {
			Expect(syscall.Kill(alive()[0], signal)).To(Succeed())
		}
		Expect(harness.Process.Kill()).To(Succeed())
		Expect(harness.Wait()).To(MatchError(ContainSubstring("killed")))
		Eventually(alive).Should(BeEmpty())
	}

	DescribeTable("leaves nothing behind when the harness is killed", func(script string, meanwhile ...syscall.Signal) {
		needs(script)
		scratch := GinkgoT().TempDir()
		killHarness(script, scratch, meanwhile...)
		Eventually(scratch).ShouldNot(BeADirectory())
	},
		Entry("of a subject that forks", stubborn),
		Entry("of a child in a session of its own", deserter),
		Entry("of a child with an empty environment", `env -i sleep 600 & echo "$$ $!"; wait`),
		Entry("of a subject that hangs, and ignores SIGHUP", "trap '' HUP; "+stubborn, syscall.SIGSTOP),
		Entry("of a subject that has signalled its own group", "trap '' INT; kill -s INT 0; "+stubborn),
	)

	It("leaves nothing of a build when the harness is killed", func() { killHarness(stubborn, "") })

	It("ends a daemon that a build leaves", func(ctx context.Context) {
		needs(deserter)
		out := gbytes.NewBuffer()
		const build = `setsid -f sh -c 'echo "$0 $$"; exec sleep 600 >/dev/null' $$ 2>/dev/null | head -n 1`
		Expect(process.Run(ctx, process.Options{Command: []string{"/bin/sh", "-c", build}, Env: os.Environ(), Output: out})).To(Succeed())
		Eventually(running(out)).Should(BeEmpty())
	})

	It("ends a build, with its children, on an interrupt", func(ctx context.Context) {
		ctx, interrupt := context.WithCancel(ctx)
		defer interrupt()
		out, done := gbytes.NewBuffer(), make(chan error, 1)
		go func() {
			done <- process.Run(ctx, process.Options{Command: []string{"/bin/sh", "-c", stubborn}, Env: os.Environ(), Output: out})
		}()
		alive := running(out)
		interrupt()
		Eventually(done).Should(Receive(MatchError(context.Canceled)))
		Eventually(alive).Should(BeEmpty())
	})

	It("stops a subject that floods its log, and keeps a bounded part", func() {
		var log process.Log
		p, err := process.Start(process.Options{Command: []string{"yes"}, Output: &log})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(p.Stop, time.Duration(0))
		Eventually(func() bool { return bytes.Contains(log.Bytes(), []byte("left out")) }).Should(BeTrue())
		p.Stop(0)
		Expect(len(log.Bytes())).To(BeNumerically("~", 1<<20, 100))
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
