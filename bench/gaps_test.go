package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("the build of a revision", func() {
	const goMod = "module operator\ngo 1.26\nrequire example.test/lib v1.0.0\n"
	var home, repo string

	library := func(dir, word string) {
		write(dir, "go.mod", "module example.test/lib\ngo 1.26\n")
		write(dir, "lib.go", fmt.Sprintf("package lib\nconst Word = %q", word))
	}
	program := func(word string) {
		write(repo, "main.go", fmt.Sprintf("package main\nimport \"example.test/lib\"\nfunc main() { print(%q, lib.Word) }", word+" "))
	}
	commit := func() {
		runGit(repo, "add .")
		runGit(repo, "commit -m change")
	}
	// run returns what the program prints, and what the build says.
	run := func(ctx context.Context, ref string) (printed, said string) {
		GinkgoHelper()
		r, err := CheckOut(ctx, repo, ref)
		Expect(err).NotTo(HaveOccurred())
		s := Subject{Name: "base", Package: ".", Revision: r, Run: []string{"{{.Bin}}", "{{.PprofAddr}}"}}
		s.Dir, err = r.Path(repo)
		Expect(err).NotTo(HaveOccurred())
		var log strings.Builder
		if s, err = s.built(ctx, GinkgoT().TempDir(), "", &log); err != nil {
			return "", err.Error()
		}
		out, err := exec.Command(s.Bin).CombinedOutput()
		Expect(err).NotTo(HaveOccurred())
		return string(out), log.String()
	}
	printed := func(ctx context.Context, ref string) string {
		GinkgoHelper()
		out, said := run(ctx, ref)
		Expect(out).NotTo(BeEmpty(), said)
		return out
	}

	BeforeEach(func() {
		for name, value := range map[string]string{"RECONBENCH_CACHE_DIR": GinkgoT().TempDir(), "GOFLAGS": "", "GOWORK": "", "GOPROXY": "off"} {
			GinkgoT().Setenv(name, value)
		}
		home = GinkgoT().TempDir()
		repo = filepath.Join(home, "my operator")
		write(repo, "go.mod", goMod+"replace example.test/lib => ./lib\n")
		write(repo, ".gitignore", "/go.work\nvendor\nzz_*\n")
		library(filepath.Join(repo, "lib"), "committed")
		library(filepath.Join(home, "fork"), "fork")
		program("old")
		runGit(repo, "init -b main")
		commit()
	})

	DescribeTable("uses the checkout's workspace, with the revision's own source and the other modules as they are now",
		func(ctx context.Context, file, content string) {
			Expect(printed(ctx, "main")).To(Equal("old committed"))
			path := write(home, file, "go 1.26\n"+strings.ReplaceAll(content, "HOME", home))
			if filepath.Base(file) != "go.work" {
				GinkgoT().Setenv("GOWORK", path)
			}
			program("new")
			out, said := run(ctx, "main")
			Expect(out).To(Equal("old fork"), said)
			Expect(said).To(MatchRegexp(`Warning for base: .* used as they are now: \S*/fork\.`))
			library(filepath.Join(home, "fork"), "edited")
			Expect(printed(ctx, "main")).To(Equal("old edited"))

			GinkgoT().Setenv("GOWORK", "off")
			Expect(printed(ctx, "main")).To(Equal("old committed"))
		},
		Entry("an ignored one", "my operator/go.work", "use (\n.\n../fork\n)\n"),
		Entry("one above the repository", "go.work", "use \"./my operator\"\nreplace example.test/lib => ./fork\n"),
		Entry("one from GOWORK, with absolute paths", "elsewhere/dev.work", "use \"HOME/my operator\"\nuse HOME/fork\n"),
	)

	It("gives each revision its own committed workspace, and keeps its build", func(ctx context.Context) {
		library(filepath.Join(repo, "next"), "next")
		write(repo, "go.work", "go 1.26\nuse (\n.\n./next\n)\n")
		runGit(repo, "add --force go.work")
		commit()
		Expect(printed(ctx, "main~")).To(Equal("old committed"))
		Expect(printed(ctx, "main")).To(Equal("old next"))
		_, said := run(ctx, "main")
		Expect(said).To(Equal("base is built already\n"))
	})

	It("follows a replace line that leaves the repository", func(ctx context.Context) {
		write(repo, "go.mod", goMod+"replace example.test/lib => ../fork\n")
		commit()
		Expect(printed(ctx, "main")).To(Equal("old fork"))
		library(filepath.Join(home, "fork"), "edited")
		Expect(printed(ctx, "main")).To(Equal("old edited"))
	})

	It("names the ignored files that the checkout's build would use, and no others", func(ctx context.Context) {
		write(repo, "pages.go", "package main\nimport \"embed\"\n//go:embed all:pages\nvar pages embed.FS")
		write(repo, "pages/index.html", "")
		commit()
		for _, name := range []string{"lib/zz_init.go", "pages/zz_app.js", "vendor/modules.txt", "zz_test.go", "zz_notes.txt", "tools/zz_main.go"} {
			write(repo, name, "")
		}
		_, said := run(ctx, "main")
		Expect(said).To(ContainSubstring("Warning for base: It is built without lib/zz_init.go, pages/zz_app.js and vendor/modules.txt, which git ignores."))
	})

	It("says what a failed build lacks", func(ctx context.Context) {
		runGit(filepath.Join(home, "fork"), "init")
		runGit(filepath.Join(home, "fork"), "commit --allow-empty -m fork")
		runGit(repo, "submodule add ../fork third")
		write(repo, "api.go", "package main\nimport _ \"operator/api\"")
		write(repo, "api/zz_generated.go", "package api")
		commit()
		runGit(repo, "submodule deinit --force third")
		Expect(os.ReadDir(filepath.Join(repo, "third"))).To(BeEmpty())
		_, said := run(ctx, "main")
		Expect(said).To(And(ContainSubstring("its build failed"), ContainSubstring("without api/zz_generated.go, which git ignores"),
			ContainSubstring("submodules that are not checked out: third.")))
	})
})
