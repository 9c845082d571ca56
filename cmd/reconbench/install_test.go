package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/spf13/cobra"
	"go.uber.org/goleak"

	"github.com/reconbench/reconbench/bench"
)

var _ = Describe("the installed command", func() {
	It("tells its version", func() {
		Expect(succeed("--version")).To(MatchRegexp(`^reconbench (v\d\S+|\(devel\)) go1\S+ %s/%s\n$`, runtime.GOOS, runtime.GOARCH))
	})

	It("has examples in every command's help, which that command accepts", func() {
		var check func(*cobra.Command)
		check = func(cmd *cobra.Command) {
			Expect(cmd.Short).NotTo(BeEmpty(), cmd.Name())
			Expect(cmd.Example).To(ContainSubstring(cmd.CommandPath()), cmd.Name())
			Expect(succeed(append(strings.Fields(cmd.CommandPath())[1:], "--help")...)).To(ContainSubstring("Examples:\n" + cmd.Example))
			for line := range strings.Lines(cmd.Example) {
				_, typed, found := strings.Cut(line, "reconbench ")
				Expect(found).To(BeTrue(), line)
				if end := strings.IndexAny(typed, ">)"); end >= 0 {
					typed = typed[:end]
				}
				target, args, err := newRootCommand().Find(strings.Fields(typed))
				Expect(err).NotTo(HaveOccurred(), line)
				Expect(target.ParseFlags(args)).To(Succeed(), line)
				Expect(target.ValidateArgs(target.Flags().Args())).To(Succeed(), line)
				Expect(target.ValidateRequiredFlags()).To(Succeed(), line)
			}
			for _, child := range cmd.Commands() {
				check(child)
			}
		}
		check(newRootCommand())
	})

	It("colours a terminal, unless NO_COLOR is set", func() {
		dir := GinkgoT().TempDir()
		var dump bytes.Buffer
		Expect(pprof.Lookup("goroutine").WriteTo(&dump, 0)).To(Succeed())
		writeFile(filepath.Join(dir, "g.pb.gz"), dump.String())
		inTerminal := func(noColor string) string {
			const line = `"$RECONBENCH" diff g.pb.gz g.pb.gz`
			cmd := exec.Command("script", "-qec", line, os.DevNull)
			if runtime.GOOS == "darwin" {
				cmd = exec.Command("script", "-q", os.DevNull, "sh", "-c", line)
			}
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "RECONBENCH="+binary, "SHELL=/bin/sh", "TERM=xterm", "NO_COLOR="+noColor)
			out, err := cmd.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), string(out))
			return string(out)
		}
		Expect(inTerminal("")).To(ContainSubstring("\x1b["))
		Expect(inTerminal("1")).To(And(ContainSubstring("goroutines/total"), Not(ContainSubstring("\x1b"))))
	})

	It("gives two runs that start together a folder each", func() {
		dir := GinkgoT().TempDir()
		standIns(dir)
		for _, session := range []*gexec.Session{start(dir, "run", "baseline", "--quick"), start(dir, "run", "baseline", "--quick")} {
			Eventually(session).Should(gexec.Exit(exitFailed))
		}
		Expect(filepath.Glob(dir + "/results/*/run.json")).To(HaveLen(2))
	})

	It("is packed by `make dist` for four platforms, with checksums", func() {
		// Four real builds take many minutes, so this compiler writes down what it was asked for.
		dir := GinkgoT().TempDir()
		standIns(dir)("go", `asked="$GOOS/$GOARCH cgo=$CGO_ENABLED $*"; until [ "$1" = -o ]; do shift; done; echo "$asked" >"$2"`)
		out, err := exec.Command("make", "-C", repositoryRoot, "dist", "VERSION=v1.2.3", "DIST="+dir).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(out))

		var sums string
		for _, platform := range []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64"} {
			name := "reconbench_v1.2.3_" + strings.Replace(platform, "/", "_", 1)
			archive := filepath.Join(dir, name+".tar.gz")
			sums += fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(readFile(archive))), name)
			Expect(exec.Command("tar", "-xzf", archive, "-C", dir).Run()).To(Succeed())
			Expect(readFile(filepath.Join(dir, name, "reconbench"))).To(And(HavePrefix(platform+" cgo=0 build -trimpath"), ContainSubstring("bench.version=v1.2.3")))
			Expect(filepath.Join(dir, name, "docs", "install.md")).To(BeARegularFile())
		}
		Expect(readFile(filepath.Join(dir, "SHA256SUMS"))).To(Equal(sums))
	})

	It("draws its progress bar with no escape code, and stops it", func() {
		out, err := os.Create(filepath.Join(GinkgoT().TempDir(), "terminal"))
		Expect(err).NotTo(HaveOccurred())
		defer out.Close()
		before := goleak.IgnoreCurrent()
		bar := &progress{out: out, terminal: true, began: time.Now()}
		bar.update(bench.Progress{Trial: 1, Trials: 2, Side: "[red]side", Phase: "idle", Left: time.Minute})
		bar.stop()
		Expect(readFile(out.Name())).To(And(ContainSubstring("trial 1/2  [red]side  idle"), Not(ContainSubstring("\x1b"))))
		Eventually(func() error { return goleak.Find(before) }, "1m").Should(Succeed())
	})

	DescribeTable("prints a completion script", func(shell string) {
		Expect(succeed("completion", shell)).To(And(ContainSubstring(shell+" completion"), ContainSubstring("__complete")))
	}, Entry(nil, "bash"), Entry(nil, "zsh"), Entry(nil, "fish"))

	// The last line of an answer is cobra's directive: 4 no files, 0 any file.
	DescribeTable("completes", func(line, want string) {
		session := start(filepath.Join(repositoryRoot, "examples", "greeter"), append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...)...)
		Eventually(session).Should(gexec.Exit(0))
		Expect(strings.Fields(string(session.Out.Contents()))).To(Equal(strings.Fields(want)))
	},
		Entry(nil, "swe", "sweep :4"),
		Entry(nil, "hunt --pat", "--patience :4"),
		Entry(nil, "run baseline rfc", "rfc0004 rfc0004-design :0"),
		Entry(nil, "run ./", ":0"),
		Entry(nil, "diff ", ":0"),
	)
})
