package main

import (
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

func newMergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "merge DIR... --out DIR",
		Short:   "Join the shards of a run or a hunt, and judge the whole",
		Example: "  reconbench merge shard-1 shard-2 shard-3 --out merged",
		Args:    arguments(1, math.MaxInt, "the result folders of one or more shards"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.ContainsFunc(args, result.HuntManifest.In) {
				return mergeHunts(cmd, args, out)
			}
			shards, err := lists.TryMap(args, result.Open)
			if err != nil {
				return usageError{err}
			}
			for _, shard := range shards {
				for _, s := range shard.SetAside {
					cmd.PrintErrf("Warning for %s: %s\n", shard.Dir, wording.SetAside(s))
				}
			}
			merged, err := bench.Merge(shards, out)
			if err != nil {
				return err
			}
			return conclude(cmd, merged)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the merged folder, a new or empty `DIR` (required)")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}
