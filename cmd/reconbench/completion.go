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

const noFiles = cobra.ShellCompDirectiveNoFileComp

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
	file, folder := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault), cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	yaml, nothing := cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt), cobra.NoFileCompletions
	side, workload := complete(topologyWords, yaml), complete(workloadWords, yaml)
	ofArguments := map[string]cobra.CompletionFunc{
		"run": side, "sweep": side, "compare": side, "check": side, "bisect": side, "hunt": side,
		"serve": complete(topologyWords, nothing), "plan": workload, "report": folder, "merge": folder, "diff": file,
	}
	ofFlags := map[string]cobra.CompletionFunc{
		"workload": workload, "out": folder, "gate": yaml, "claims": yaml, "kubeconfig": file,
		"set":           complete(parameterWords, nothing),
		"vary":          complete(variedWords, nothing),
		"profile":       listOf(bench.CPUProfile, bench.BlockProfile, bench.MutexProfile),
		"faults":        listOf(result.FaultKinds()...),
		"controllers":   listOf(envtest.Simulated, envtest.Real, envtest.None),
		"binary-source": listOf(envtest.SourceAuto, envtest.SourceDownload, envtest.SourceConda),
	}
	for _, cmd := range root.Commands() {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			switch argument := ofArguments[cmd.Name()]; {
			case argument == nil, len(args) > 0 && cmd.ValidateArgs(append(args, typed)) != nil:
				return nil, noFiles
			case cmd.Flags().Changed("resume") && cmd.Flags().NFlag() == 1:
				return folder(cmd, args, typed)
			default:
				return argument(cmd, args, typed)
			}
		}
		for name, values := range ofFlags {
			_ = cmd.RegisterFlagCompletionFunc(name, values) // it fails where the command lacks the flag
		}
	}
}

// complete offers those of a source's words that start with what was typed, or else leaves it to another function.
func complete(source func(cmd *cobra.Command, args []string, typed string) []string, otherwise cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		words := slices.DeleteFunc(source(cmd, args, typed), func(word string) bool { return !strings.HasPrefix(word, typed) })
		switch {
		case len(words) == 0:
			return otherwise(cmd, args, typed)
		case strings.Contains(words[0], "=\t"): // The cursor stays at the end of a word such as "workers=".
			return words, noFiles | cobra.ShellCompDirectiveNoSpace
		}
		return words, noFiles
	}
}

// listOf offers values, and after a comma those that are left.
func listOf[T ~string](values ...T) cobra.CompletionFunc {
	return complete(func(_ *cobra.Command, _ []string, typed string) (words []string) {
		done := upToLastComma(typed)
		for _, value := range values {
			if !strings.Contains(done, string(value)) {
				words = append(words, done+string(value))
			}
		}
		return words
	}, cobra.NoFileCompletions)
}

func upToLastComma(typed string) string { return typed[:strings.LastIndex(typed, ",")+1] }

// topologyWords offers a name, then after each comma the knobs that still apply, then a knob's choices.
func topologyWords(_ *cobra.Command, _ []string, typed string) (words []string) {
	done := upToLastComma(typed)
	for _, t := range topologies.List() {
		words = append(words, cobra.CompletionWithDesc(t.Name, t.Summary))
		for _, knob := range topologies.Knobs() {
			if _, applies := t.Knobs[knob.Name]; !applies || !strings.HasPrefix(done, t.Name+",") || strings.Contains(done, ","+knob.Name+"=") {
				continue
			}
			if setting := done + knob.Name + "="; !strings.HasPrefix(typed, setting) {
				words = append(words, cobra.CompletionWithDesc(setting, knob.Summary))
			} else if choices := strings.Split(knob.Values, "|"); len(choices) > 1 {
				for _, choice := range choices {
					words = append(words, setting+choice)
				}
			}
		}
	}
	return words
}

func workloadWords(*cobra.Command, []string, string) (words []string) {
	builtins, _ := workloads.Builtins() // a shell has nowhere to show an error
	for _, w := range builtins {
		words = append(words, cobra.CompletionWithDesc(w.Name, w.Question))
	}
	return words
}

// parameterWords offers the parameters of the workload that the line so far would run.
func parameterWords(cmd *cobra.Command, args []string, _ string) (words []string) {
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
		return nil
	}
	params := spec.Params()
	for _, key := range slices.Sorted(maps.Keys(params)) {
		words = append(words, cobra.CompletionWithDesc(key+"=", "default "+params[key]))
	}
	return words
}

func variedWords(cmd *cobra.Command, args []string, typed string) []string {
	words := parameterWords(cmd, args, typed)
	if len(args) > 0 && !slices.ContainsFunc(args, isSubjectFile) {
		for _, knob := range topologies.Knobs() {
			words = append(words, cobra.CompletionWithDesc(knob.Name+"=", knob.Summary))
		}
	}
	return words
}
