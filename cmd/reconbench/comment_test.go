package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

var _ = Describe("the comment workflow", func() {
	// post runs it on the files of an artifact, and returns the request and the body of the comment, and then the check's.
	post := func(ours, conclusion string, artifact map[string]string) string {
		var workflow struct {
			Jobs struct{ Comment struct{ Steps []githubStep } }
		}
		Expect(yaml.Unmarshal([]byte(readFile(filepath.Join(repositoryRoot, "examples/workflows/reconbench-comment.yml"))), &workflow)).To(Succeed())
		job, steps := newGitHubJob(""), workflow.Jobs.Comment.Steps
		Expect(artifact != nil || steps[0].ContinueOnError).To(BeTrue(), "the download fails if there is no artifact")
		Expect(os.Mkdir(job.temp+"/results", 0o755)).To(Succeed())
		for name, text := range artifact {
			writeFile(job.temp+"/results/"+name, text)
		}
		job.context["github.repository"] = "o/r"
		for name, value := range map[string]string{"head_sha": "abc", "html_url": "URL", "conclusion": conclusion} {
			job.context["github.event.workflow_run."+name] = value
		}
		job.standIn("gh", `case "$*" in
			"pr list"*) echo 7 ;;
			*--paginate*'startswith(env.MARKER)'*) printf '`+ours+`' ;;
			*check-runs*) echo "$7 $9" >>"$CALLS" ;;
			*) { echo "$4 $5"; cat "${7#body=@}"; } >"$CALLS" ;;
		esac`)
		Expect(job.run(steps...)).To(BeZero())
		return job.calls()
	}

	DescribeTable("keeps one comment", func(ours, want string) {
		Expect(post(ours, "success", map[string]string{"comment.md": "The gate passed.\n"})).To(
			HavePrefix(want + "\n<!-- reconbench -->\n\nThe gate passed.\n\nFrom [the run](URL) for abc.\n"))
	},
		Entry("by adding it if none has its marker", "", "POST repos/o/r/issues/7/comments"),
		Entry("by editing the one that has", "42", "PATCH repos/o/r/issues/comments/42"),
	)

	It("replaces the last verdict after a run that left nothing", func() {
		Expect(post("42", "failure", nil)).To(MatchRegexp(`(?s)^PATCH .*There is no verdict.*conclusion=failure output\[title\]=No verdict`))
	})

	DescribeTable("adds a check", func(outcome, conclusion, want string) {
		Expect(post("", conclusion, map[string]string{"comment.md": "", "outcome": outcome + "\n"})).To(ContainSubstring("conclusion=" + want))
	},
		Entry(nil, "passed", "success", "success output[title]=Passed"),
		Entry(nil, "failed", "failure", "failure output[title]=Failed"),
		Entry(nil, "failed", "success", "neutral output[title]=Failed, but"),
		Entry(nil, "inconclusive", "failure", "neutral output[title]=Inconclusive"),
		Entry(nil, "error", "failure", "failure output[title]=No verdict"),
	)
})
