package bench

import (
	"bytes"
	"context"
	"io"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a package with a vendor folder", func() {
	build := func(ctx context.Context) (Subject, []byte) {
		GinkgoHelper()
		dir := GinkgoT().TempDir()
		write(dir, "go.mod", "module operator\ngo 1.26\nrequire k8s.io/client-go v0.30.1\n")
		write(dir, "vendor/modules.txt", "# k8s.io/client-go v0.30.1\n## explicit; go 1.26\nk8s.io/client-go/rest\n")
		write(dir, "vendor/k8s.io/client-go/rest/rest.go", "package rest\n\n//go:noinline\nfunc Get() { println() }")
		write(dir, "main.go", "package main\nimport \"k8s.io/client-go/rest\"\nfunc main() { rest.Get() }")
		s := Subject{Name: "a", Package: ".", Dir: dir, Run: []string{"{{.Bin}}", "{{.PprofAddr}}"}}
		s, err := s.built(ctx, GinkgoT().TempDir(), "", io.Discard)
		Expect(err).NotTo(HaveOccurred())
		program, err := os.ReadFile(s.Bin)
		Expect(err).NotTo(HaveOccurred())
		return s, program
	}

	It("builds the same in any folder, so that Go's cache serves both sides, and tells its libraries", func(ctx context.Context) {
		GinkgoT().Setenv("GOFLAGS", "-mod=vendor")
		s, program := build(ctx)
		_, again := build(ctx)
		Expect(bytes.Equal(program, again)).To(BeTrue())
		Expect(s.describe()).To(And(HaveField("Module", "operator"), HaveField("Versions.ClientGo", "v0.30.1")))
		Expect(bytes.Contains(program, []byte("k8s.io/client-go@v0.30.1/rest/rest.go"))).To(BeTrue(), "profiles tell a library by this path")
	})

	It("keeps its paths if GOFLAGS says so", func(ctx context.Context) {
		GinkgoT().Setenv("GOFLAGS", "-mod=vendor -trimpath=false")
		s, program := build(ctx)
		Expect(bytes.Contains(program, []byte(s.Dir+"/main.go"))).To(BeTrue())
	})
})
