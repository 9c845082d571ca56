package main

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/topologies"
	"github.com/reconbench/reconbench/workloads"
)

const (
	noFiles = cobra.ShellCompDirectiveNoFileComp
	// unfinished keeps the cursor at the end of a word such as "workers=".
	unfinished = noFiles | cobra.ShellCompDirectiveNoSpace
)

// bashCommas replaces a function of cobra's script, which escapes commas so that no knob matches what was typed.
const bashCommas = `
__reconbench_handle_standard_completion_case() {
    local word
    for word in "${completions[@]}"; do
        if [[ -n $word && $word == "$cur"* ]]; then
            printf -v word %q "$word"
            COMPREPLY+=("${word//\\,/,}")
        fi
    done
}
`

// newCompletionCommand replaces cobra's own, which answers an unknown shell with its help and exit code 0.
func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh or fish",
		Long: `The script completes commands, flags and their values, topologies with their knobs, and workloads
with their parameters. Bash needs the package bash-completion.`,
		Example: `  source <(reconbench completion bash)
  reconbench completion zsh > "${fpath[1]}/_reconbench"
  reconbench completion fish > ~/.config/fish/completions/reconbench.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(arguments(1, 1, "one of bash, zsh and fish"), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "zsh":
				return cmd.Root().GenZshCompletion(cmd.OutOrStdout())
			case "fish":
				return cmd.Root().GenFishCompletion(cmd.OutOrStdout(), true)
			}
			if err := cmd.Root().GenBashCompletionV2(cmd.OutOrStdout(), false); err != nil {
				return err
			}
			_, err := io.WriteString(cmd.OutOrStdout(), bashCommas)
			return err
		},
	}
}

// addCompletions goes by name, because a flag means the same on every command that has it.
func addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(noFiles)
	ofArguments := map[string]cobra.CompletionFunc{
		"run": completeSide, "sweep": completeSide, "compare": onlyFirst(completeSide), "check": onlyFirst(completeSide),
		"bisect": onlyFirst(completeSide), "hunt": onlyFirst(completeSide),
		"serve": onlyFirst(completeTopology), "plan": onlyFirst(completeWorkload), "report": onlyFirst(completeFolder), "merge": completeFolder, "diff": completeFile,
	}
	ofFlags := map[string]cobra.CompletionFunc{
		"workload": completeWorkload, "set": completeParameter, "vary": completeVaried, "profile": completeProfiles,
		"out": completeFolder, "gate": completeYAML, "claims": completeYAML, "kubeconfig": completeFile,
		"faults":        oneOf(result.FaultKinds()...),
		"controllers":   oneOf(envtest.Simulated, envtest.Real, envtest.None),
		"binary-source": oneOf(envtest.SourceAuto, envtest.SourceDownload, envtest.SourceConda),
	}
	for _, cmd := range root.Commands() {
		cmd.ValidArgsFunction = ofArguments[cmd.Name()]
		for name, complete := range ofFlags {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails where the command lacks the flag
		}
	}
}

func onlyFirst(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, noFiles
		}
		return complete(cmd, args, typed)
	}
}

func oneOf[T ~string](values ...T) cobra.CompletionFunc {
	var words []string
	for _, value := range values {
		words = append(words, string(value))
	}
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return startingWith(typed, words), noFiles
	}
}

func startingWith(typed string, words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, typed) })
}

func completeFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func completeYAML(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}

func completeSide(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if resume, _ := cmd.Flags().GetBool("resume"); resume && cmd.Name() == "run" && cmd.Flags().NFlag() == 1 {
		return completeFolder(cmd, args, typed)
	}
	if words, directive := completeTopology(cmd, args, typed); len(words) > 0 {
		return words, directive
	}
	return completeYAML(cmd, args, typed)
}

// completeTopology offers a name, then after each comma the knobs that still apply, then a knob's choices.
func completeTopology(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	name, _, hasKnobs := strings.Cut(typed, ",")
	var words []string
	var applies map[string]string
	for _, t := range topologies.List() {
		words = append(words, cobra.CompletionWithDesc(t.Name, t.Summary))
		if t.Name == name {
			applies = t.Knobs
		}
	}
	if !hasKnobs {
		return startingWith(typed, words), noFiles
	}
	done := typed[:strings.LastIndex(typed, ",")+1]
	words = nil
	for _, knob := range topologies.Knobs() {
		if _, ok := applies[knob.Name]; !ok || strings.Contains(done, ","+knob.Name+"=") {
			continue
		}
		setting := done + knob.Name + "="
		if !strings.HasPrefix(typed, setting) {
			words = append(words, cobra.CompletionWithDesc(setting, knob.Summary))
		} else if choices := strings.Split(knob.Values, "|"); len(choices) > 1 {
			for _, choice := range choices {
				words = append(words, setting+choice)
			}
			return startingWith(typed, words), noFiles
		}
	}
	return startingWith(typed, words), unfinished
}

func completeWorkload(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	builtins, _ := workloads.Builtins() // a shell has nowhere to show an error
	var words []string
	for _, w := range builtins {
		words = append(words, cobra.CompletionWithDesc(w.Name, w.Question))
	}
	if words = startingWith(typed, words); len(words) > 0 {
		return words, noFiles
	}
	return completeYAML(cmd, args, typed)
}

// completeParameter offers the parameters of the workload that the line so far would run.
func completeParameter(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var flags runFlags
	flags.workload, _ = cmd.Flags().GetString("workload")
	if cmd.Name() == "plan" && len(args) > 0 {
		flags.workload = args[0]
	}
	reference := ""
	if sides, err := withProjectSubject(args); err == nil {
		reference = sides[0]
	}
	spec, err := workloads.Load(flags.workloadFor(reference), nil)
	if err != nil {
		return nil, noFiles
	}
	params := spec.Params()
	var words []string
	for _, key := range slices.Sorted(maps.Keys(params)) {
		words = append(words, cobra.CompletionWithDesc(key+"=", "default "+params[key]))
	}
	return startingWith(typed, words), unfinished
}

func completeVaried(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	words, _ := completeParameter(cmd, args, typed)
	if len(args) > 0 && !slices.ContainsFunc(args, isSubjectFile) {
		for _, knob := range topologies.Knobs() {
			words = append(words, cobra.CompletionWithDesc(knob.Name+"=", knob.Summary))
		}
	}
	return startingWith(typed, words), unfinished
}

func completeProfiles(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	done := typed[:strings.LastIndex(typed, ",")+1]
	var words []string
	for _, profile := range []bench.Profile{bench.CPUProfile, bench.BlockProfile, bench.MutexProfile} {
		if !strings.Contains(done, string(profile)) {
			words = append(words, done+string(profile))
		}
	}
	return startingWith(typed, words), noFiles
}
