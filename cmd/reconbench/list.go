package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/topologies"
	"github.com/reconbench/reconbench/workloads"
)

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list [TOPOLOGY]",
		Short:   "List the built-in topologies, their knobs and the workloads, or print one topology as a file",
		Example: "  reconbench list\n  reconbench list rfc0004 > mine.yaml",
		Args:    arguments(0, 1, "at most one topology"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				t, err := topologies.Parse(args[0])
				if err != nil {
					return usageError{err}
				}
				_, err = cmd.OutOrStdout().Write(t.WholeFile())
				return err
			}
			builtins, err := workloads.Builtins()
			if err != nil {
				return err
			}
			var out strings.Builder
			all := topologies.List()
			out.WriteString("Topologies\n")
			for _, t := range all {
				writeEntry(&out, t.Name, fmt.Sprintf("%d controllers: %s", t.Controllers, t.Summary))
			}
			out.WriteString("\nKnobs, as in rfc0004,workers=1\n")
			for _, knob := range topologies.Knobs() {
				writeEntry(&out, knob.Name, knob.Summary, "Values: "+knob.Values+". Default: "+defaults(knob.Name, all)+".")
			}
			out.WriteString("\nWorkloads, with the parameters that --set overrides\n")
			for _, w := range builtins {
				params := lists.Map(slices.Sorted(maps.Keys(w.Params)), func(key string) string { return key + "=" + w.Params[key] })
				writeEntry(&out, w.Name, w.Question, strings.Join(params, " "))
			}
			_, err = io.WriteString(cmd.OutOrStdout(), out.String())
			return err
		},
	}
}

// defaults says what a knob is set to, and on which topologies when they differ.
func defaults(knob string, all []topologies.Description) string {
	having := lists.Filter(all, func(t topologies.Description) bool { _, applies := t.Knobs[knob]; return applies })
	var values []string
	for _, alike := range lists.GroupBy(having, func(t topologies.Description) string { return t.Knobs[knob] }) {
		value := cmp.Or(alike[0].Knobs[knob], "none")
		if len(alike) < len(having) {
			value += " on " + strings.Join(lists.Map(alike, func(t topologies.Description) string { return t.Name }), ", ")
		}
		values = append(values, value)
	}
	return strings.Join(values, "; ")
}

// wrapped matches the words that fit beside a name in 100 columns, or one that is longer.
var wrapped = regexp.MustCompile(`(\S.{0,77}|\S+)(\s|$)`)

// writeEntry writes a name with paragraphs beside it.
func writeEntry(out *strings.Builder, name string, paragraphs ...string) {
	for _, line := range wrapped.FindAllString(strings.Join(paragraphs, "\n"), -1) {
		fmt.Fprintf(out, "  %-19s %s\n", name, strings.TrimSpace(line))
		name = ""
	}
}
