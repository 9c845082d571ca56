package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

type githubStep struct {
	ID, If, Uses, Run string
	Env               map[string]string
	With              map[string]any
	Dir               string `json:"working-directory"`
	ContinueOnError   bool   `json:"continue-on-error"`
}

// githubJob runs steps as a runner would. The only actions that it knows are those of the cache.
type githubJob struct {
	workspace, temp string
	env             []string
	// context has the values of expressions, such as inputs.base.
	context map[string]string
	// log is what the steps printed, and saved has the keys that they saved to the cache.
	log   string
	saved []string
}

// newGitHubJob makes a job that finds reconbench in the cache. That is a script, which writes its arguments to $CALLS.
func newGitHubJob(workspace string) *githubJob { return newGitHubJobAt(workspace, GinkgoT().TempDir()) }

// newGitHubJobAt empties temp and makes it the job's.
func newGitHubJobAt(workspace, temp string) *githubJob {
	Expect(os.RemoveAll(temp)).To(Succeed())
	Expect(os.Mkdir(temp, 0o755)).To(Succeed())
	j := &githubJob{workspace: workspace, temp: temp, context: map[string]string{"runner.temp": temp, "github.run_id": "7", "github.run_attempt": "1"}}
	j.env = []string{
		"PATH=" + temp + ":" + os.Getenv("PATH"), "RUNNER_TEMP=" + temp, "CALLS=" + temp + "/calls",
		"GITHUB_ACTION_PATH=" + GinkgoT().TempDir(), "GITHUB_STEP_SUMMARY=" + temp + "/summary",
	}
	j.answer("0")
	return j
}

func (j *githubJob) standIn(name, script string) {
	Expect(os.WriteFile(filepath.Join(j.temp, name), []byte("#!/bin/sh\n"+script), 0o755)).To(Succeed())
}

// answer has reconbench write pairs of a name and a text to its result folder, and exit with a code.
func (j *githubJob) answer(code string, files ...string) {
	dir := GinkgoT().TempDir()
	for file := range slices.Chunk(files, 2) {
		writeFile(filepath.Join(dir, file[0]), file[1])
	}
	j.standIn("reconbench", `echo "$@" >"$CALLS"; env >"$CALLS.env"; cp -R '`+dir+`/.' "${2#--out=}"; exit `+code)
}

func (j *githubJob) calls() string { return readFile(j.temp + "/calls") }

func (j *githubJob) expand(text string) string {
	return regexp.MustCompile(`\$\{\{ .*? \}\}`).ReplaceAllStringFunc(text, func(expression string) string {
		name, fallback, _ := strings.Cut(strings.Trim(expression, "${ }"), " || ")
		return cmp.Or(j.context[name], strings.Trim(fallback, "'"))
	})
}

func (j *githubJob) wanted(step githubStep, failed bool) bool {
	for term := range strings.SplitSeq(strings.Trim(step.If, "${ }"), " && ") {
		if words := strings.Fields(term); len(words) == 3 && (j.context[words[0]] == strings.Trim(words[2], "'")) != (words[1] == "==") {
			return false
		}
	}
	return !failed || strings.Contains(step.If, "!cancelled()")
}

// run returns the exit code of the first step that fails.
func (j *githubJob) run(steps ...githubStep) (code int) {
	for _, step := range steps {
		switch {
		case !j.wanted(step, code != 0):
		case strings.HasPrefix(step.Uses, "actions/cache/save@"):
			j.saved = append(j.saved, j.expand(step.With["key"].(string)))
		case strings.HasPrefix(step.Uses, "actions/cache/restore@"):
			if _, err := os.Stat(j.expand(step.With["path"].(string))); err == nil {
				j.context["steps."+step.ID+".outputs.cache-hit"] = "true"
			}
		case step.Run != "":
			code = cmp.Or(code, j.script(step))
		}
	}
	return code
}

func (j *githubJob) script(step githubStep) int {
	Expect(step.Run).NotTo(ContainSubstring("${{"), "an expression in a script becomes shell text")
	writeFile(j.temp+"/output", "")
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	cmd.Dir, cmd.Env = filepath.Join(j.workspace, j.expand(step.Dir)), slices.Concat(os.Environ(), j.env, []string{"GITHUB_OUTPUT=" + j.temp + "/output"})
	for name, value := range step.Env {
		cmd.Env = append(cmd.Env, name+"="+j.expand(value))
	}
	out, _ := cmd.CombinedOutput() // The exit code tells of a failure.
	j.log += string(out)
	GinkgoWriter.Print(string(out))
	for line := range strings.Lines(readFile(j.temp + "/output")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		j.context["steps."+step.ID+".outputs."+name] = value
	}
	return cmd.ProcessState.ExitCode()
}

// use runs action.yml with inputs of the form name=value, and puts its outputs in the context.
func (j *githubJob) use(inputs ...string) int {
	GinkgoHelper()
	var action struct {
		Inputs, Outputs map[string]struct{ Default, Value string }
		Runs            struct{ Steps []githubStep }
	}
	Expect(yaml.Unmarshal([]byte(readFile(filepath.Join(repositoryRoot, "action.yml"))), &action)).To(Succeed())
	for name, input := range action.Inputs {
		j.context["inputs."+name] = j.expand(input.Default)
	}
	for _, input := range inputs {
		name, value, _ := strings.Cut(input, "=")
		Expect(action.Inputs).To(HaveKey(name))
		j.context["inputs."+name] = value
	}
	code := j.run(action.Runs.Steps...)
	for name, output := range action.Outputs {
		j.context[name] = j.expand(output.Value)
	}
	return code
}

// annotations returns the lines that a runner would take for commands, but for those that only change the log.
func (j *githubJob) annotations() (commands []string) {
	var resume string
	for _, line := range strings.FieldsFunc(j.log, func(c rune) bool { return c == '\n' || c == '\r' }) {
		line = strings.TrimSpace(line)
		switch token, stops := strings.CutPrefix(line, "::stop-commands::"); {
		case line == resume:
			resume = ""
		case resume != "" || strings.HasPrefix(line, "::add-mask::"):
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(line, "::") || strings.Contains(line, "##["):
			commands = append(commands, line)
		}
	}
	return commands
}
