package git_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/git"
)

func TestGit(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "git")
}

func run(dir, args string) {
	GinkgoHelper()
	settings := "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false -c protocol.file.allow=always "
	cmd := exec.Command("git", strings.Fields(settings+args)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
}

var _ = Describe("a submodule of the base", func() {
	var library, repo string
	release := func(version string) {
		Expect(os.WriteFile(library+"/version", []byte(version), 0o644)).To(Succeed())
		run(library, "add .")
		run(library, "commit -m "+version)
	}
	BeforeEach(func() {
		library, repo = GinkgoT().TempDir(), GinkgoT().TempDir()
		run(library, "init")
		release("1")
		run(repo, "init")
		run(repo, "submodule add --name third/party.v1 file://"+library+" lib")
		run(repo, "commit -m base")
	})
	exportBase := func(ctx context.Context, root string) (dir string, absent []string, err error) {
		dir, scratch := GinkgoT().TempDir(), GinkgoT().TempDir()
		r, err := git.Open(ctx, root, scratch)
		Expect(err).NotTo(HaveOccurred())
		absent, err = r.Export(ctx, "HEAD~", dir, scratch)
		return dir, absent, err
	}

	DescribeTable("comes from the clone", func(ctx context.Context, change string) {
		run(repo, change)
		run(repo, "commit -m head")
		dir, absent, err := exportBase(ctx, repo)
		Expect(absent, err).To(BeEmpty())
		Expect(os.ReadFile(dir + "/lib/version")).To(BeEquivalentTo("1"))

		By("being named as absent in a clone that never had it")
		clone := GinkgoT().TempDir()
		run(clone, "clone "+repo+" .")
		_, absent, err = exportBase(ctx, clone)
		Expect(absent, err).To(ConsistOf("lib"))
	},
		Entry("if the head has removed it", "rm lib"),
		Entry("if the head has moved it", "mv lib other"),
	)

	It("names a fetch that works, if a shallow clone lacks its commit", func(ctx context.Context) {
		release("2")
		run(repo, "submodule update --remote")
		run(repo, "commit -am head")
		clone := GinkgoT().TempDir()
		run(clone, "clone --recurse-submodules --shallow-submodules "+repo+" .")
		_, _, err := exportBase(ctx, clone)
		Expect(err).To(MatchError(ContainSubstring("submodule lib: its clone lacks the commit")))

		_, remedy, _ := strings.Cut(err.Error(), "run: git ")
		run(clone+"/lib", remedy)
		dir, _, err := exportBase(ctx, clone)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.ReadFile(dir + "/lib/version")).To(BeEquivalentTo("1"))
	})
})
