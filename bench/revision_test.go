package bench

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("CheckOut", func() {
	var repo string

	git := func(dir, args string) {
		GinkgoHelper()
		cmd := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false -c protocol.file.allow=always "+args)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(out))
	}
	commit := func(dir, name, content string) {
		write(dir, name, content)
		git(dir, "add .")
		git(dir, "commit -m change")
	}
	checkOut := func(ctx context.Context, ref string) (*Revision, string) {
		GinkgoHelper()
		r, err := CheckOut(ctx, repo, ref)
		Expect(err).NotTo(HaveOccurred())
		root, err := r.Path(repo)
		Expect(err).NotTo(HaveOccurred())
		return r, root
	}

	BeforeEach(func() {
		GinkgoT().Setenv("RECONBENCH_CACHE_DIR", GinkgoT().TempDir())
		repo = GinkgoT().TempDir()
		git(repo, "init -b main")
		commit(repo, "op/crd.yaml", "{kind: CustomResourceDefinition, metadata: {name: old}}")
	})

	It("takes the working tree with its edits, new files and deletions, but not what is ignored", func(ctx context.Context) {
		commit(repo, ".gitignore", "secret")
		commit(repo, "gone", "")
		Expect(os.Remove(filepath.Join(repo, "gone"))).To(Succeed())
		write(repo, "secret", "")
		write(repo, "new", "")
		write(repo, "op/crd.yaml", "edited")
		r, root := checkOut(ctx, "")
		Expect(r.String()).To(MatchRegexp(`^[0-9a-f]{40}\+edits\.[0-9a-f]{8}$`))
		Expect(filepath.Glob(root + "/*")).To(ConsistOf(root+"/.gitignore", root+"/new", root+"/op"))
		Expect(os.ReadFile(root + "/op/crd.yaml")).To(BeEquivalentTo("edited"))
	})

	It("gives each revision its own CRDs, also one that is older than the subject file", func(ctx context.Context) {
		commit(repo, "op/.reconbench/subject.yaml", "{run: [first], crds: [../crd.yaml]}")
		write(repo, "op/crd.yaml", "{kind: CustomResourceDefinition, metadata: {name: new}}")
		file := write(repo, "op/.reconbench/subject.yaml", "{run: [second], crds: [../crd.yaml], manifests: [extra.yaml]}")
		write(repo, "op/.reconbench/extra.yaml", "{kind: ConfigMap}")
		for ref, want := range map[string][]string{"main~": {"second", "old"}, "main": {"first", "old"}, "": {"second", "new"}} {
			r, _ := checkOut(ctx, ref)
			s, err := r.Subject(file)
			Expect(err).NotTo(HaveOccurred())
			Expect([]string{s.Run[0], s.CRDs[0].Name}).To(Equal(want), ref)
		}
	})

	It("copies a submodule at the commit that the revision names", func(ctx context.Context) {
		library := GinkgoT().TempDir()
		git(library, "init")
		commit(library, "version", "1")
		git(repo, "submodule add "+library+" lib")
		git(repo, "commit -m library")
		commit(filepath.Join(repo, "lib"), "version", "2")
		_, root := checkOut(ctx, "main")
		Expect(os.ReadFile(root + "/lib/version")).To(BeEquivalentTo("1"))

		By("refusing to leave out an edit inside it")
		write(repo, "lib/version", "3")
		_, err := CheckOut(ctx, repo, "")
		Expect(err).To(MatchError(ContainSubstring("the submodule lib has uncommitted edits")))

		By("keeping a copy made without it apart")
		git(repo, "submodule deinit --force lib")
		_, without := checkOut(ctx, "main")
		Expect(without + "/lib/version").NotTo(BeAnExistingFile())
	})

	It("names a fetch that works in a shallow clone", func(ctx context.Context) {
		git(repo, "checkout -b feature")
		commit(repo, "more", "")
		origin := repo
		repo = GinkgoT().TempDir()
		git(repo, "clone --depth=1 file://"+origin+" .")
		_, err := CheckOut(ctx, repo, "main")
		Expect(err).To(MatchError(ContainSubstring("this clone is shallow")))
		_, fetch, _ := strings.Cut(err.Error(), "with: git ")
		git(repo, strings.ReplaceAll(fetch, "'", ""))
		_, root := checkOut(ctx, "main")
		Expect(filepath.Glob(root + "/*")).To(ConsistOf(root + "/op"))
	})
})
