package reports_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/reconbench/reconbench/reports"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	keep   = flag.String("keep", "", "write every example's files, charts included, to this folder")
)

func TestReports(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "reports")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

func (e example) terminal() string {
	GinkgoHelper()
	var out strings.Builder
	Expect(reports.Terminal(&out, e.folder, e.summary, reports.TerminalOptions{})).To(Succeed())
	return out.String()
}

func (e example) files() map[string]string {
	GinkgoHelper()
	list, err := reports.Files(e.folder, e.summary)
	Expect(err).NotTo(HaveOccurred())
	files := map[string]string{}
	for _, f := range list {
		files[f.Name] = string(f.Data)
	}
	return files
}

func write(path, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o644)).To(Succeed())
}

func expectGolden(name, got string) {
	GinkgoHelper()
	path := filepath.Join("testdata", name)
	if *update {
		write(path, got)
	}
	want, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	Expect(got).To(Equal(string(want)), "if the change is meant, run go test ./reports -update")
}

func BenchmarkFiles(b *testing.B) {
	for name, e := range map[string]example{"two sides": newExample(6, "baseline", "rfc0004"), "eight sides": newExample(6, ladder()...)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := reports.Files(e.folder, e.summary); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
