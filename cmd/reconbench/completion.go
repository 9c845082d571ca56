package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/topologies"
)

// newCompletionCommand replaces cobra's own, which answers an unknown shell with its help and exit code 0.
func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh or fish",
		Long:  "The script completes commands, flags, and the names of built-in topologies.\nBash needs the package bash-completion.",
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
			return cmd.Root().GenBashCompletionV2(cmd.OutOrStdout(), false)
		},
	}
}

// addCompletions offers the built-in topologies as sides. Where none matches, the shell offers files.
func addCompletions(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if strings.Contains(cmd.Use, "SIDE") {
			cmd.ValidArgsFunction = func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return lists.Filter(topologies.Names(), func(name string) bool { return strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
			}
		}
	}
}
