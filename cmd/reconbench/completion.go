package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/topologies"
)

// addCompletions adds the command that prints a shell's script, and offers the built-in topologies as sides.
// Where none matches, the shell offers files.
func addCompletions(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example, completion.Args = "  source <(reconbench completion bash)", nil
	for _, shell := range completion.Commands() {
		shell.Example = "  " + shell.CommandPath() + " > FILE"
	}
	// By itself it answers an unknown shell with exit code 0.
	completion.RunE = func(_ *cobra.Command, args []string) error {
		return usageError{fmt.Errorf("completion takes bash, zsh, fish or powershell, and was given %q", args)}
	}
	for _, cmd := range root.Commands() {
		if strings.Contains(cmd.Use, "SIDE") {
			cmd.ValidArgsFunction = func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return lists.Filter(topologies.Names(), func(name string) bool { return strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
			}
		}
	}
}
