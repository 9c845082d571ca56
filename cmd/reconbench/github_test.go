package main

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

type githubStep struct{ ID, Run string }

// runStep runs a step's script with stand-ins first on PATH, and returns what they printed to the file $CALLS.
func runStep(step githubStep, dir string, standIns map[string]string, env ...string) string {
	GinkgoHelper()
	temp := GinkgoT().TempDir()
	for name, script := range standIns {
		Expect(os.WriteFile(filepath.Join(temp, name), []byte("#!/bin/sh\n"+script), 0o755)).To(Succeed())
	}
	Expect(os.Mkdir(temp+"/results", 0o755)).To(Succeed())
	writeFile(temp+"/results/comment.md", "The gate passed.\n")
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	cmd.Dir, cmd.Stderr = dir, GinkgoWriter
	cmd.Env = append(append(os.Environ(), env...), "PATH="+temp+":"+os.Getenv("PATH"), "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+temp+"/output", "CALLS="+temp+"/calls")
	Expect(cmd.Run()).To(Succeed())
	return readFile(temp + "/calls")
}

var _ = Describe("the action's default base", func() {
	var origin, stale, tip, head string
	commit := func(message string) string {
		git(origin, "commit", "--allow-empty", "-m", message)
		return git(origin, "rev-parse", "HEAD")
	}
	BeforeEach(func() {
		origin = GinkgoT().TempDir()
		git(origin, "init", "-b", "main")
		stale = commit("Start")
		git(origin, "checkout", "-b", "change")
		head = commit("The pull request")
		git(origin, "checkout", "main")
		tip = commit("Another change\n\nparent of the merge")
	})
	baseIn := func(checkout, eventBase string) string {
		var action struct{ Runs struct{ Steps []githubStep } }
		Expect(yaml.Unmarshal([]byte(readFile(filepath.Join(repositoryRoot, "action.yml"))), &action)).To(Succeed())
		return runStep(action.Runs.Steps[1], checkout, map[string]string{"reconbench": `printf %s "$2" >"$CALLS"`}, "BASE=", "PR_BASE="+eventBase, "PR_HEAD="+head)
	}

	It("is the merge commit's first parent, also in a shallow clone and when the event's base lags", func() {
		git(origin, "merge", "--no-ff", "-m", "Merge", "change")
		clone := GinkgoT().TempDir()
		git(clone, "clone", "--depth=1", "file://"+origin, ".")
		Expect(baseIn(clone, stale)).To(Equal("--base=" + tip))
	})

	It("is where the branch began, if that is checked out in place of the merge", func() {
		git(origin, "checkout", "change")
		Expect(baseIn(origin, tip)).To(Equal("--base=" + stale))
	})
})

var _ = DescribeTable("the comment workflow", func(ours, want string) {
	var workflow struct {
		Jobs struct{ Comment struct{ Steps []githubStep } }
	}
	Expect(yaml.Unmarshal([]byte(readFile(filepath.Join(repositoryRoot, "examples/workflows/reconbench-comment.yml"))), &workflow)).To(Succeed())
	gh := `case "$*" in
		"pr list"*) echo 7 ;;
		*--paginate*'startswith(env.MARKER)'*) printf '` + ours + `' ;;
		*) { echo "$4 $5"; cat "${7#body=@}"; } >"$CALLS" ;;
	esac`
	Expect(runStep(workflow.Jobs.Comment.Steps[1], "", map[string]string{"gh": gh}, "GH_REPO=o/r")).To(Equal(want + "\n<!-- reconbench -->\n\nThe gate passed.\n"))
},
	Entry("adds a comment if none has its marker", "", "POST repos/o/r/issues/7/comments"),
	Entry("edits the one that has", "42", "PATCH repos/o/r/issues/comments/42"),
)
