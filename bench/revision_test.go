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

func runGit(dir, args string) {
	GinkgoHelper()
	cmd := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false -c protocol.file.allow=always "+args)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
}

var _ = Describe("CheckOut", func() {
	var repo string

	commit := func(dir, name, content string) {
		write(dir, name, content)
		runGit(dir, "add .")
		runGit(dir, "commit -m change")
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
		runGit(repo, "init -b main")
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

	It("lends a revision the helper files that are not committed yet, and none of its source", func(ctx context.Context) {
		helpers := func(ref string) (names []string) {
			GinkgoHelper()
			r, err := CheckOut(ctx, filepath.Join(repo, "op/.reconbench"), ref)
			Expect(err).NotTo(HaveOccurred())
			dir, err := r.Path(filepath.Join(repo, "op"))
			Expect(err).NotTo(HaveOccurred())
			Expect(dir + "/new.go").NotTo(BeAnExistingFile())
			files, _ := os.ReadDir(dir + "/.reconbench")
			for _, file := range files {
				content, _ := os.ReadFile(dir + "/.reconbench/" + file.Name())
				names = append(names, file.Name()+":"+string(content))
			}
			return names
		}
		commit(repo, "op/.reconbench/first", "old")
		commit(repo, "op/.reconbench/second", "")
		write(repo, "op/new.go", "")
		write(repo, ".gitignore", "ignored")
		for _, name := range []string{"first", "a [b]", "ignored", "workload.yaml", "out/run.json", "out/report.md"} {
			write(repo, "op/.reconbench/"+name, "new")
		}
		Expect(helpers("main~")).To(ConsistOf("first:old", "a [b]:new", "ignored:new"), "what was committed since belongs to the change")
		Expect(helpers("main~2")).To(ConsistOf("first:new", "second:", "a [b]:new", "ignored:new"))
		write(repo, "op/.reconbench/ignored", "newer")
		Expect(helpers("main")).To(ContainElement("ignored:newer"))
	})

	It("copies a submodule at the commit that the revision names", func(ctx context.Context) {
		library := GinkgoT().TempDir()
		runGit(library, "init")
		commit(library, "version", "1")
		runGit(repo, "submodule add "+library+" lib")
		runGit(repo, "commit -m library")
		commit(filepath.Join(repo, "lib"), "version", "2")
		_, root := checkOut(ctx, "main")
		Expect(os.ReadFile(root + "/lib/version")).To(BeEquivalentTo("1"))

		By("refusing to leave out an edit inside it")
		write(repo, "lib/version", "3")
		_, err := CheckOut(ctx, repo, "")
		Expect(err).To(MatchError(ContainSubstring("the submodule lib has uncommitted edits")))

		By("keeping a copy made without it apart")
		runGit(repo, "submodule deinit --force lib")
		_, without := checkOut(ctx, "main")
		Expect(without + "/lib/version").NotTo(BeAnExistingFile())
	})

	It("names a fetch that works in a shallow clone", func(ctx context.Context) {
		runGit(repo, "checkout -b feature")
		commit(repo, "more", "")
		origin := repo
		repo = GinkgoT().TempDir()
		runGit(repo, "clone --depth=1 file://"+origin+" .")
		_, err := CheckOut(ctx, repo, "main")
		Expect(err).To(MatchError(ContainSubstring("this clone is shallow")))
		_, fetch, _ := strings.Cut(err.Error(), "with: git ")
		runGit(repo, strings.ReplaceAll(fetch, "'", ""))
		_, root := checkOut(ctx, "main")
		Expect(filepath.Glob(root + "/*")).To(ConsistOf(root + "/op"))
	})
})
