package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/reconbench/reconbench/internal/process"
)

func TestMain(m *testing.M) {
	if os.Getenv(subjectVariable) != "" {
		actAsSubject(os.Args[1:])
		return
	}
	os.Exit(m.Run())
}

func TestSandbox(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "sandbox")
}

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

// server is one of the user's, which answers with its name.
func server(network, address, name string) net.Listener {
	listener := must(net.Listen(network, address))
	DeferCleanup(func() { _ = listener.Close() })
	go greet(listener, name)
	return listener
}

func portOf(l net.Listener) int { return l.Addr().(*net.TCPAddr).Port }

type box struct {
	*Sandbox
	refused chan string
}

func open(kind Kind, adjust func(*Options)) box {
	GinkgoHelper()
	b := box{refused: make(chan string, 100)}
	o := Options{
		Kind: kind, Scratch: GinkgoT().TempDir(), Reads: []string{must(os.Executable())}, Hostname: "manager-0", Namespace: "shop",
		API: portOf(server("tcp", "127.0.0.1:0", "the apiserver")), Serve: func(l net.Listener) { go greet(l, "the apiserver") },
		Resolve: func(string) []netip.Addr { return nil }, Refused: func(to netip.AddrPort) { b.refused <- to.String() },
	}
	if adjust != nil {
		adjust(&o)
	}
	b.Sandbox = must(Open(o))
	DeferCleanup(b.Close)
	return b
}

func (b box) start(name string, command ...string) (*process.Process, *gbytes.Buffer) {
	out := gbytes.NewBuffer()
	p := must(process.Start(process.Options{Command: command, Env: []string{subjectVariable + "=" + name, "GODEBUG=netdns=go"}, Dir: "/", Output: out, Start: b.Start}))
	DeferCleanup(func() { p.Stop(0) })
	return p, out
}

// outcomes runs a subject through some steps.
func (b box) outcomes(steps ...string) []string {
	GinkgoHelper()
	p, out := b.start("itself", append([]string{must(os.Executable())}, steps...)...)
	Eventually(p.Exited()).Should(BeClosed())
	return strings.Split(strings.TrimSpace(string(out.Contents())), "\n")
}

var (
	refused = HaveSuffix("connection refused")
	failed  = HavePrefix("failed: ")
)

var _ = DescribeTableSubtree("a subject", Label("confined"), func(kind Kind) {
	It("reaches its apiserver and the ports that it was given, and no other server of the user's", func() {
		database, redis, atPod := server("tcp", "127.0.0.1:0", "the database"), server("tcp", "127.0.0.1:0", "redis"), server("tcp", "127.64.0.9:0", "redis")
		socket := server("unix", filepath.Join(GinkgoT().TempDir(), "s"), "docker")
		b := open(kind, func(o *Options) {
			o.Ports, o.Reads = []int{portOf(database), portOf(atPod)}, append(o.Reads, socket.Addr().String())
			o.APIService = netip.MustParseAddrPort("127.128.0.1:443")
		})
		Expect(b.outcomes(
			fmt.Sprint("tcp 127.0.0.1:", b.API), "tcp 127.128.0.1:443", fmt.Sprint("tcp localhost:", portOf(database)),
			"tcp "+redis.Addr().String(), "tcp "+atPod.Addr().String(), "unix "+socket.Addr().String(),
		)).To(HaveExactElements("the apiserver", "the apiserver", "the database", refused, refused, refused))
		Eventually(b.refused).Should(Receive(Equal(redis.Addr().String())))
		Eventually(b.refused).Should(Receive(Equal(atPod.Addr().String())))
		Expect(b.BlockedPorts()).To(HaveExactElements(portOf(redis)))
	})

	It("sends the user no datagram", func() {
		user := must(net.ListenPacket("udp", "127.0.0.1:0"))
		defer user.Close()
		open(kind, nil).outcomes("udp " + user.LocalAddr().String())
		must(user.WriteTo([]byte("the test's own"), user.LocalAddr()))
		first := make([]byte, 100)
		size, _, err := user.ReadFrom(first)
		Expect(string(first[:size]), err).To(Equal("the test's own"))
	})

	It("finds a Service by name, and nothing else", func() {
		b := open(kind, func(o *Options) {
			o.Resolve = func(name string) []netip.Addr {
				return map[string][]netip.Addr{"redis.shop.svc.cluster.local": {netip.MustParseAddr("127.128.0.7")}}[name]
			}
		})
		Expect(b.outcomes("tcp traces.invalid:4317", "tcp redis.shop.svc.cluster.local:1")).To(HaveExactElements(HaveSuffix("no such host"), refused))
		Expect(b.refused).To(Receive(Equal("127.128.0.7:1")))
		Expect(b.refused).NotTo(Receive())
	})

	It("has a fixed port to itself, beside the user's server and another subject", func(ctx context.Context) {
		user := server("tcp", "127.0.0.1:0", "the user's")
		address, boxes := user.Addr().String(), map[string]box{"one": open(kind, nil), "two": open(kind, nil)}
		for name, b := range boxes {
			Expect(b.Dial(ctx, "tcp", address)).Error().To(HaveOccurred())
			_, out := b.start(name, must(os.Executable()), fmt.Sprint("listen :", portOf(user)), "tcp "+address, "wait")
			Eventually(out).Should(gbytes.Say("listening\n" + name + "\n"))
		}
		for name, b := range boxes {
			Expect(io.ReadAll(must(b.Dial(ctx, "tcp", address)))).To(BeEquivalentTo(name))
		}
		Expect(io.ReadAll(must(net.Dial("tcp", address)))).To(BeEquivalentTo("the user's"))
	})

	It("reaches its own sockets, also at its Pod's address", func() {
		b := open(kind, func(o *Options) { o.Address = netip.MustParseAddr("127.64.0.2") })
		socket := filepath.Join(b.Scratch, "s")
		Expect(b.outcomes("listen 127.64.0.2:80", "tcp 127.64.0.2:80", "listen-unix "+socket, "unix "+socket, "any-port")).
			To(HaveExactElements("listening", "itself", "listening", "itself", "itself"))
	})

	It("reads what it was shown, and writes only to its own folder", func() {
		shown, hidden := filepath.Join(GinkgoT().TempDir(), "config"), filepath.Join(GinkgoT().TempDir(), "key")
		Expect(os.WriteFile(shown, []byte("shown"), 0o600)).To(Succeed())
		Expect(os.WriteFile(hidden, []byte("hidden"), 0o600)).To(Succeed())
		b := open(kind, func(o *Options) { o.Reads = append(o.Reads, filepath.Dir(shown)) })
		Expect(b.outcomes("read "+shown, "read "+hidden, "write "+shown, "write "+shown+"2", "write "+hidden, "write "+b.Scratch+"/own", "write /dev/null")).
			To(HaveExactElements("shown", failed, failed, failed, failed, "written", "written"))
		Expect(os.ReadFile(shown)).To(BeEquivalentTo("shown"))
		Expect(os.ReadFile(b.Scratch + "/own")).To(BeEquivalentTo("the subject's"))
	})

	It("has its own exit, signals and cost", func() {
		b := open(kind, nil)
		p, _ := b.start("shell", "/bin/sh", "-c", "exit 7")
		Eventually(p.Exited()).Should(BeClosed())
		Expect(p.Status()).To(Equal("exit status 7"))

		p, out := b.start("shell", "/bin/sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo $$; exec /bin/sleep 600")
		Eventually(out).Should(gbytes.Say(`\d+\n`))
		Expect(p.Usage()).To(And(HaveField("CPU", BeNumerically(">", 0)), HaveField("PeakRSS", BeNumerically("<", 8<<20))), "the shell's, and not the holder's")
		p.Stop(time.Minute)
		Expect(p.Status()).To(Equal("signal: terminated"))

		Expect(process.Start(process.Options{Command: []string{"/no/such"}, Output: io.Discard, Start: b.Start})).Error().To(MatchError(ContainSubstring("/no/such: no such file")))
	})
}, Entry("in namespaces", Namespaces), Entry("under Landlock", Landlock))

var _ = Describe("a subject in namespaces", Label("confined"), func() {
	It("has its volumes at their paths, and can write wherever an image would let it", func() {
		folder := fmt.Sprint("/reconbench-test-", os.Getpid())
		b := open(Namespaces, func(o *Options) {
			for _, dir := range []string{"/etc/shop", "/usr/local/shop"} {
				Expect(os.MkdirAll(Root(o.Scratch)+dir, 0o755)).To(Succeed())
				Expect(os.WriteFile(Root(o.Scratch)+dir+"/config", []byte(dir), 0o600)).To(Succeed())
			}
		})
		Expect(b.outcomes("read /etc/shop/config", "read /usr/local/shop/config", "mkdir "+folder, "write "+folder+"/key", "write /usr/bin"+folder, "hostname")).
			To(HaveExactElements("/etc/shop", "/usr/local/shop", "made", "written", failed, "manager-0"))
		Expect(folder).NotTo(BeAnExistingFile())
	})

	// The namespace stands in for a machine with no sandbox, so that the test opens no port of this one's.
	It("shows which servers would answer at a Pod's address", func() {
		Expect(open(Namespaces, nil).outcomes("listen 127.0.0.1:80", "listen :5432", "exposed", "listen :6379", "exposed")).
			To(HaveExactElements("listening", "listening", "none", "listening", ContainSubstring("your server on port 6379.")))
	})
})

var _ = Describe("the choice of a sandbox", func() {
	It("falls on Landlock where namespaces are restricted", func() {
		cmd := exec.Command(must(os.Executable()), "choose")
		cmd.Env = []string{subjectVariable + "=1"}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		Expect(cmd.CombinedOutput()).To(BeEquivalentTo("landlock\n"))
	})

	It("refuses a kind that there is not", func() {
		GinkgoT().Setenv(Variable, "docker")
		Expect(Choose()).Error().To(MatchError(ContainSubstring("must be one of [namespaces landlock none]")))
	})

	It("is the same for a user who is not root", func() {
		if os.Geteuid() != 0 {
			Skip("the other specs have run as such a user")
		}
		dir := must(os.MkdirTemp("/tmp", "sandbox-test-"))
		DeferCleanup(os.RemoveAll, dir)
		Expect(os.Chmod(dir, 0o777)).To(Succeed())
		Expect(os.WriteFile(dir+"/test", must(os.ReadFile(must(os.Executable()))), 0o755)).To(Succeed())
		cmd := exec.Command(dir+"/test", "-test.run=TestSandbox", "-ginkgo.label-filter=confined", "-ginkgo.fail-on-empty")
		cmd.Dir, cmd.Env = dir, []string{"TMPDIR=" + dir, "PATH=/usr/bin:/bin"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		out, err := cmd.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(out))
	})
})

var _ = DescribeTable("a connection to another machine is refused", func(kind Kind, address string) {
	_, open := newNetwork(Options{Kind: kind, API: 443, Ports: []int{443}}).route(netip.MustParseAddrPort(address))
	Expect(open).To(BeFalse())
}, Entry(nil, Landlock, "192.0.2.1:443"), Entry(nil, Landlock, "[2001:db8::1]:443"), Entry(nil, Namespaces, "192.0.2.1:443"))

var _ = It("macOS's profile opens only the trial's ports and folder", func() {
	scratch := must(filepath.EvalSymlinks(GinkgoT().TempDir()))
	_, allowed, _ := strings.Cut(seatbeltProfile(Options{Scratch: scratch, API: 40001, Ports: []int{5432}}), "(deny network*)\n")
	Expect(allowed).To(And(ContainSubstring("(deny file-write*)"), ContainSubstring(`(subpath "`+scratch+`")`),
		HaveSuffix("(allow network-outbound (remote ip \"localhost:40001\"))\n(allow network-outbound (remote ip \"localhost:5432\"))\n")))
})
