package main

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// repositoryWith commits empty files to a new repository.
func repositoryWith(files ...string) string {
	root := GinkgoT().TempDir()
	git(root, "init", "-b", "main")
	for _, file := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o755)).To(Succeed())
		writeFile(filepath.Join(root, file), "")
	}
	git(root, "add", ".")
	git(root, "commit", "--allow-empty", "-m", "Start")
	return root
}

// useScratchCache keeps a job that has no real reconbench away from the user's cache.
func useScratchCache() { GinkgoT().Setenv("RECONBENCH_CACHE_DIR", GinkgoT().TempDir()) }

var _ = Describe("the action's base", func() {
	var origin, stale, tip, head string
	commit := func(dir, message string) string {
		git(dir, "commit", "--allow-empty", "-am", message)
		return git(dir, "rev-parse", "HEAD")
	}
	clone := func(flags ...string) string {
		dir := GinkgoT().TempDir()
		git(dir, slices.Concat([]string{"-c", "protocol.file.allow=always", "clone", "--depth=1"}, flags, []string{"file://" + origin, "."})...)
		return dir
	}
	BeforeEach(func() {
		useScratchCache()
		origin = repositoryWith()
		stale = git(origin, "rev-parse", "HEAD")
		git(origin, "checkout", "-b", "change")
		head = commit(origin, "The pull request")
		git(origin, "checkout", "main")
		tip = commit(origin, "Another change\n\nparent of the merge")
	})
	callIn := func(checkout, eventBase string) string {
		job := newGitHubJob(checkout)
		job.context["github.event.pull_request.base.sha"], job.context["github.event.pull_request.head.sha"] = eventBase, head
		Expect(job.use()).To(BeZero())
		return job.calls()
	}

	It("is the merge commit's first parent, also in a shallow clone and when the event's base lags", func() {
		git(origin, "merge", "--no-ff", "-m", "Merge", "change")
		Expect(callIn(clone(), stale)).To(ContainSubstring("--base=" + tip))
	})

	It("is where the branch began, if that is checked out in place of the merge", func() {
		git(origin, "checkout", "change")
		Expect(callIn(origin, tip)).To(ContainSubstring("--base=" + stale))
	})

	It("must be given outside a pull request, but not for a hunt", func() {
		job := newGitHubJob(origin)
		Expect(job.use()).To(Equal(exitUsage))
		Expect(job.context["outcome"]).To(Equal("error"))
		Expect(job.use("command=hunt", "subject=my subject.yaml")).To(BeZero())
		Expect(job.calls()).To(MatchRegexp(`^hunt --out=\S+ -- my subject.yaml\n`))
	})

	Context("in a private repository", func() {
		const token = "a-token-for-this-spec"
		var server string
		BeforeEach(func() {
			backend := &cgi.Handler{
				Path: git(origin, "--exec-path") + "/git-http-backend", Env: []string{"GIT_PROJECT_ROOT=/", "GIT_HTTP_EXPORT_ALL=1"}, Stderr: GinkgoWriter,
			}
			private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); password != token || len(r.Header.Values("Authorization")) > 1 {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				backend.ServeHTTP(w, r)
			}))
			DeferCleanup(private.Close)
			server = private.URL
		})
		jobIn := func(checkout string) *githubJob {
			git(checkout, "remote", "set-url", "origin", server+origin)
			job := newGitHubJob(checkout)
			job.context["github.token"], job.env = token, append(job.env, "GITHUB_SERVER_URL="+server)
			return job
		}

		It("is fetched with the token, which the operator does not get", func() {
			job := jobIn(clone())
			git(job.workspace, "config", "http."+server+"/.extraheader", "Authorization: Basic expired")
			config := readFile(job.workspace + "/.git/config")
			Expect(job.use("base=origin/change")).To(BeZero())
			Expect(job.calls()).To(ContainSubstring("--base=" + head))
			Expect(readFile(job.temp + "/calls.env")).NotTo(Or(ContainSubstring(token), ContainSubstring("Authorization")))
			Expect(readFile(job.workspace + "/.git/config")).To(Equal(config))
		})

		It("sends the token to no other server, and says what to check", func() {
			job := jobIn(clone())
			job.env = append(job.env, "GITHUB_SERVER_URL="+server+"/another")
			Expect(job.use("base=change")).To(Equal(exitUsage))
			Expect(job.annotations()).To(ConsistOf(ContainSubstring("Cannot fetch the base change. Check its spelling, and that the input 'token'")))
		})

		It("gets its own commit of a shallow submodule, or a warning if that is not checked out", func() {
			library := repositoryWith()
			old := git(library, "rev-parse", "HEAD")
			git(origin, "-c", "protocol.file.allow=always", "submodule", "add", "file://"+library, "my lib")
			base := commit(origin, "Add a library")
			commit(library, "Release")
			git(origin+"/my lib", "pull")
			commit(origin, "Update the library")

			job := jobIn(clone("--recurse-submodules", "--shallow-submodules"))
			git(job.workspace+"/my lib", "remote", "set-url", "origin", server+library)
			Expect(job.use("base=" + base)).To(BeZero())
			Expect(git(job.workspace+"/my lib", "cat-file", "-t", old)).To(Equal("commit"))

			job = jobIn(clone())
			Expect(job.use("base=" + base)).To(BeZero())
			Expect(job.annotations()).To(ContainElement(MatchRegexp(`^::warning .*not checked out: my lib\. .*submodules: recursive`)))
		})
	})
})

var _ = Describe("the action", func() {
	var job *githubJob
	BeforeEach(func() {
		useScratchCache()
		job = newGitHubJob(repositoryWith("go.mod", "main.go", "op/go.mod", "op/main.go", "op/cmd/main.go", "op/a,b:c%/sync.go", "op/pkg/cache.go"))
	})
	gate := func(fields string) string {
		return `{"sides": ["base", "head"], "opening": ["So."], "gate": {` + fields + `}}`
	}

	DescribeTable("refuses an input", func(input, want string) {
		Expect(job.use("base=main", input)).To(Equal(exitUsage))
		Expect(job.annotations()).To(ConsistOf(ContainSubstring(want)))
	},
		Entry(nil, "command=run", "compare, hunt or merge"),
		Entry(nil, "command=merge", "needs the input 'shards'"),
		Entry(nil, "cache=no", "'cache' must be true or false"),
		Entry(nil, "fail-on-inconclusive=no", "'fail-on-inconclusive' must be true or false"),
	)

	It("builds reconbench with the Go that it needs, and lets the operator's go.mod ask for another", func() {
		source := GinkgoT().TempDir()
		writeFile(source+"/go.mod", "module reconbench\n\ngo 1.99.0\n")
		Expect(os.Rename(job.temp+"/reconbench", job.temp+"/built")).To(Succeed())
		// go looks for a toolchain on PATH before it downloads one.
		job.standIn("go1.99.0", `cp "$RUNNER_TEMP/built" "$RUNNER_TEMP/reconbench"`)
		job.env = append(job.env, "GITHUB_ACTION_PATH="+source, "GOTOOLCHAIN=local", "GOPROXY=off")
		Expect(job.use("base=main")).To(BeZero())
		Expect(readFile(job.temp + "/calls.env")).To(ContainSubstring("GOTOOLCHAIN=auto\n"))
		Expect(job.saved).To(ConsistOf(ContainSubstring("-program-")))

		By("leaving a version that the job has chosen, and naming the cached program by its source")
		job.env = append(job.env, "GOTOOLCHAIN=go1.23.4")
		writeFile(source+"/main.go", "package main\n")
		Expect(job.use("base=main")).To(BeZero())
		Expect(readFile(job.temp + "/calls.env")).To(ContainSubstring("GOTOOLCHAIN=go1.23.4\n"))
		Expect(job.context["steps.prepare.outputs.program"]).NotTo(Equal(job.saved[0]))
	})

	DescribeTable("tells the outcomes apart", func(exit, summary, strict string, code int, outcome, annotation string) {
		job.answer(exit, "summary.json", summary, "comment.md", "A verdict.")
		Expect(job.use("base=main", "fail-on-inconclusive="+strict)).To(Equal(code))
		Expect(job.context["outcome"]).To(Equal(outcome))
		Expect(readFile(job.context["results"] + "/outcome")).To(Equal(outcome + "\n"))
		Expect(job.annotations()).To(ConsistOf(HavePrefix(annotation)))
		Expect(strings.Contains(readFile(job.context["comment"]), "There is no verdict")).To(Equal(outcome == "error"))
	},
		Entry("passed", "0", gate(`"outcome": "passed"`), "true", 0, "passed", "::notice title=reconbench%3A passed::So."),
		Entry("failed", "1", gate(`"outcome": "failed"`), "false", 1, "failed", "::error title=reconbench%3A failed::So."),
		Entry("informational", "0", gate(`"outcome": "failed"`), "true", 0, "failed", "::error title=reconbench%3A failed"),
		Entry("inconclusive", "3", gate(`"outcome": "inconclusive"`), "true", 3, "inconclusive", "::warning title=reconbench%3A inconclusive"),
		Entry("inconclusive, and allowed", "3", gate(`"outcome": "inconclusive"`), "false", 0, "inconclusive", "::warning"),
		Entry("short of trials", "3", gate(`"outcome": "inconclusive", "incomplete": true`), "false", 3, "inconclusive", "::warning"),
		Entry("a revision that does not compile", "2", "", "false", 2, "error", "::error title=reconbench has no verdict"),
		Entry("a run that broke after its trials", "3", gate(`"outcome": "passed"`), "false", 3, "error", "::error title=reconbench has no verdict"),
	)

	It("annotates the lines of the head that the verdict names, and lets no text form a command", func() {
		job.answer("1", "summary.json", `{"sides": ["base", "head"], "opening": ["The gate failed.",
			"Wrong: head panics at cache.go:7: 100%\n::error::no\r##[error]no",
			"Wrong: head panics at main.go:9.",
			"Caution: Nothing is known of the changes at main.go:3, which did not run.",
			"New finding: The requests come from pkg/cache.go:20.",
			"Fixed: The requests come from pkg/cache.go:20.",
			"Worse: writes 1 → 2: +3 at sync.go:4 or main.go:5, and −2 at the reference's cache.go:20.",
			"Caution: base has a loop at pkg/cache.go:30."],
			"reach": {"changed": {"missed": ["main.go:3", "main.go:99"]}},
			"crashes": [{"side": "head", "frame": "pkg.Fill (cache.go:7)"}],
			"exploration": {"findings": [{"frame": "main.go:9"}, {}]},
			"findings": [{"side": "head", "line": "pkg/cache.go:20"}, {"side": "base", "line": "pkg/cache.go:30"}, {"side": "head"}],
			"metrics": [{"values": [{"side": "base"}, {"side": "head", "cause": {"contributors": [
				{"by": "request", "change": 3, "line": "a,b:c%/sync.go:4 or cmd/main.go:5"}, {"by": "request", "change": -2, "line": "pkg/cache.go:20"}]}}]}]}`)
		Expect(job.use("base=main", "working-directory=op")).To(Equal(exitGate))
		Expect(job.annotations()).To(ConsistOf(
			HavePrefix("::error title=reconbench%3A failed::The gate failed.%0AWrong"),
			"::error file=op/pkg/cache.go,line=7,title=reconbench::Wrong: head panics at cache.go:7: 100%25%0A::error::no%0D##[error]no",
			HavePrefix("::warning file=op/main.go,line=3,title=reconbench::Caution"),
			HavePrefix("::error file=op/pkg/cache.go,line=20,title=reconbench::New finding"),
			HavePrefix("::error file=op/a%2Cb%3Ac%25/sync.go,line=4,title=reconbench::Worse: writes 1 → 2"),
			HavePrefix("::error file=op/cmd/main.go,line=5,title=reconbench::Worse"),
		))
	})

	It("takes nothing that reconbench prints for a command", func() {
		job.standIn("reconbench", `echo "::warning::one"; printf 'panic: ##[error]two' >&2; exit 2`)
		Expect(job.use("base=main")).To(Equal(exitUsage))
		Expect(job.annotations()).To(ConsistOf(ContainSubstring("has no verdict")))
	})

	It("reports a hunt, and a shard as no more than a part", func() {
		job.answer("1", "report.md", "One finding.", "hunt.json", `{"findings": [{"kind": "panic", "signs": ["pkg.Fill (cache.go:7)"]}]}`)
		Expect(job.use("command=hunt")).To(Equal(exitGate))
		Expect([]string{readFile(job.context["comment"]), readFile(job.temp + "/summary")}).To(HaveEach("One finding."))
		Expect(job.annotations()).To(ContainElement(HavePrefix("::error file=op/pkg/cache.go,line=7,")))

		job.answer("0", "report.md", "", "hunt.json", `{"shard": {"index": 1, "count": 2}}`)
		Expect(job.use("command=hunt")).To(BeZero())
		Expect(job.context["outcome"]).To(Equal("partial"))
	})

	Context("with a cache", func() {
		var revisions string
		BeforeEach(func() {
			revisions = job.temp + "/reconbench-cache/revisions"
			Expect(os.MkdirAll(revisions+"/earlier-push", 0o755)).To(Succeed())
			job.standIn("reconbench", `sleep 0.1; mkdir -p "$RECONBENCH_CACHE_DIR/revisions/this-push"; exit 1`)
		})

		It("saves the builds that a failed run used, under a key for each shard", func() {
			Expect(job.use("base=main", "args=--shard=1/2")).To(Equal(exitGate))
			Expect(filepath.Glob(revisions + "/*")).To(ConsistOf(revisions + "/this-push"))
			Expect(os.RemoveAll(revisions)).To(Succeed())
			job.use("base=main", "args=--shard=2/2")
			Expect(job.saved).To(HaveExactElements(MatchRegexp(`-builds-\w+-7-1$`), Not(Equal(job.saved[0]))))
		})

		It("saves nothing if a build may hold a file that git does not track", func() {
			Expect(os.Mkdir(job.workspace+"/op/.reconbench", 0o755)).To(Succeed())
			writeFile(job.workspace+"/op/.reconbench/password", "")
			job.use("base=main")
			Expect(job.saved).To(BeEmpty())
		})

		It("saves nothing if a build holds a submodule, which may be private", func() {
			git(job.workspace, "-c", "protocol.file.allow=always", "submodule", "add", "file://"+repositoryWith("lib.go"), "lib")
			git(job.workspace, "commit", "-m", "Add a library")
			Expect(job.use("base=main", "working-directory=op")).To(Equal(exitGate))
			Expect(job.saved).To(BeEmpty())
		})

		It("leaves it alone on request", func() {
			job.use("base=main", "cache=false")
			Expect(job.saved).To(BeEmpty())
			Expect(filepath.Glob(revisions + "/*")).To(ConsistOf(revisions + "/earlier-push"))
		})
	})
})

var _ = Describe("the action over a job matrix", slow, longest, func() {
	var project operator
	BeforeEach(func() {
		project = newOperator()
		git(project.root, "add", ".")
		git(project.root, "commit", "-m", "Measure")
	})
	// spread runs two shards and their merge, each in a job of its own.
	spread := func(command, args string) (merge *githubJob, code int) {
		// A hunt's shards must build the same bytes. The suite builds without -trimpath, so they need the same paths too.
		temp := GinkgoT().TempDir()
		newJob := func() *githubJob {
			job := newGitHubJobAt(project.root, temp)
			job.standIn("reconbench", `exec '`+binary+`' "$@"`)
			return job
		}
		const folder = "working-directory=my module/examples/greeter"
		shards := GinkgoT().TempDir()
		for _, shard := range []string{"1", "2"} {
			job := newJob()
			Expect(job.use("command="+command, "base=HEAD", folder, "args="+strings.Join(strings.Fields(args+" --shard="+shard+"/2"), "\n"))).To(BeZero())
			Expect(job.context["outcome"]).To(Equal("partial"))
			Expect(job.saved).To(HaveLen(1))
			Expect(os.Rename(job.context["results"], shards+"/"+shard)).To(Succeed())
		}
		By("failing if only one shard was downloaded")
		merge = newJob()
		Expect(merge.use("command=merge", folder, "shards="+shards+"/1", "fail-on-inconclusive=false")).To(Equal(exitFailed))
		merge = newJob()
		return merge, merge.use("command=merge", folder, "shards="+shards)
	}

	It("fails a comparison, and annotates the line of an extra write", func() {
		project.edit("internal/greeting/reconciler.go", "	patch := ", "	_ = r.Client.Status().Update(ctx, g.DeepCopy())\n	patch := ")
		merge, code := spread("compare", noSearch+tolerateLag+brief)
		Expect(code).To(Equal(exitGate))
		Expect(merge.annotations()).To(ContainElement(HavePrefix("::error file=my module/examples/greeter/internal/greeting/reconciler.go,line=40,")))
	})

	It("passes a hunt", func() {
		merge, code := spread("hunt", "--faults=refusal --no-pairs --parallel=3")
		Expect(code).To(BeZero())
		Expect(merge.annotations()).To(ConsistOf(HavePrefix("::notice title=reconbench%3A passed::Findings of the hunt: 0.")))
	})
})
