package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/hunt"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
	"github.com/reconbench/reconbench/workloads"
)

//go:embed claims/rfc-0004.yaml
var rfcClaims []byte

type evidenceFlags struct {
	cmd         *cobra.Command
	claims, out string
	quick       bool
}

func newEvidenceCommand(flags *evidenceFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evidence",
		Short: "Test the claims of RFC-0004, or your own, and write a page to paste",
		Long: `Evidence runs the comparisons that a claims file names, judges each claim by its check, and writes a
pack: evidence.md with its charts, claims.json, and a result folder for each comparison.

After an interruption, the same command takes the pack up where it stopped. A refuted claim is a
finding, and exits 0.`,
		Example: `  reconbench evidence
  reconbench evidence --quick
  reconbench evidence --claims docs/rfc-12.yaml --out results/rfc-12`,
		Args: arguments(0, 0, "no argument"),
		RunE: func(*cobra.Command, []string) error { return flags.collect() },
	}
	cmd.Flags().StringVar(&flags.claims, "claims", "", "a claims `FILE` (default: RFC-0004's)")
	cmd.Flags().StringVar(&flags.out, "out", "", "the pack's `DIR` (default: results/evidence, or results/evidence-quick)")
	cmd.Flags().BoolVar(&flags.quick, "quick", false, "one trial a side and no hunt: what needs statistics is inconclusive")
	// These are passed on.
	run := newRunCommand(&runFlags{})
	for _, name := range []string{"seed", "parallel", "max-lag", "kubernetes-version", "binary-source", "controllers", "fresh-planes"} {
		cmd.Flags().AddFlag(run.Flag(name))
	}
	cmd.Flags().SortFlags = false
	flags.cmd = cmd
	return cmd
}

func (f *evidenceFlags) collect() error {
	cmd := f.cmd
	f.out = cmp.Or(f.out, map[bool]string{false: "results/evidence", true: "results/evidence-quick"}[f.quick])
	claims, err := evidence.Parse("built-in rfc-0004.yaml", rfcClaims)
	if cmd.Flags().Changed("claims") {
		claims, err = evidence.Load(f.claims)
	}
	if err != nil {
		return usageError{err}
	}
	comparisons, runErr := claims.Prepare(f.describe)
	hunts, huntErr := f.describeHunts(claims)
	if err := cmp.Or(runErr, huntErr); err != nil {
		return usageError{err}
	}
	if err := evidence.Start(f.out, claims, f.quick, commandLine(cmd.Context())); err != nil {
		return err
	}
	if !cmd.Flags().Changed("out") {
		hideFromGit(f.out)
	}
	if err = runAll(cmd, comparisons, hunts); errors.Is(err, result.ErrNotResumable) {
		return err
	}
	reportErr := reportPack(cmd, f.out)
	if err != nil {
		cmd.PrintErrf("The finished trials are kept in %s. The same command completes the pack.\n", f.out)
	}
	return errors.Join(err, reportErr)
}

func runAll(cmd *cobra.Command, comparisons []evidence.Comparison, hunts []hunt.Options) error {
	total := len(comparisons) + len(hunts)
	var last *result.Folder
	for i, c := range comparisons {
		cmd.PrintErrf("run %d/%d  %s\n", i+1, total, c.Name)
		var err error
		c.Options.Follows = last
		if last, err = runWithProgress(cmd, c.Options); err != nil {
			return fmt.Errorf("the run %s: %w", c.Name, err)
		}
	}
	for i, options := range hunts {
		name := filepath.Base(options.Run.Out)
		cmd.PrintErrf("run %d/%d  %s\n", len(comparisons)+i+1, total, name)
		if _, err := huntWithProgress(cmd, options); err != nil {
			return fmt.Errorf("the hunt %s: %w", name, err)
		}
	}
	return nil
}

// describe gives a run the options of the `reconbench run` that would repeat it.
func (f *evidenceFlags) describe(run evidence.Run) (options bench.Options, err error) {
	length := []string{"--trials", strconv.Itoa(run.Trials)}
	if run.Timed != 0 {
		length = append(length, "--timed", strconv.Itoa(run.Timed))
	}
	if f.quick || run.Trials == 1 {
		// One trial gives no verdict on a timing, so the sides may share the machine.
		length = []string{"--quick", "--parallel", "3"}
	}
	line := slices.Concat(f.lineFor("run", run.Sides, run.Workload, run.Set), length, typedFlags(f.cmd, "claims", "out", "quick"))
	var flags runFlags
	if err = parseRecorded(f.cmd.Context(), newRunCommand(&flags), line, evidence.RunDir(f.out, run.Name)); err == nil {
		options, err = flags.runOptions(flags.cmd.Flags().Args())
	}
	for _, side := range options.Sides {
		err = cmp.Or(err, side.CheckProgram()) // now, since the run may be an hour away
	}
	if run.Optional && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound)) {
		f.cmd.PrintErrf("The run %s is left out: %v\n", run.Name, err)
		return options, evidence.ErrLeftOut
	}
	return options, err
}

// describeHunts gives each hunt the options of the `reconbench hunt` that would repeat it. A quick pack has none.
func (f *evidenceFlags) describeHunts(claims *evidence.File) (hunts []hunt.Options, err error) {
	for _, h := range claims.Hunts {
		line := slices.Concat(f.lineFor("hunt", []string{h.Side}, h.Workload, h.Set), typedFlags(f.cmd, "claims", "out", "quick", "fresh-planes"),
			[]string{"--no-pairs", "--budget", h.Budget.String()})
		var flags huntFlags
		var options hunt.Options
		flags.run.FreshPlanes, _ = f.cmd.Flags().GetBool("fresh-planes")
		if err = parseRecorded(f.cmd.Context(), newHuntCommand(&flags), line, evidence.HuntDir(f.out, h.Name)); err == nil {
			options, err = flags.huntOptions(line[2:3])
		}
		if err == nil {
			err = options.Run.Sides[0].CheckProgram()
		}
		if err != nil {
			return nil, fmt.Errorf("the hunt %s: %w", h.Name, err)
		}
		if !f.quick {
			hunts = append(hunts, options)
		}
	}
	return hunts, nil
}

// lineFor spells out a run or a hunt of the claims file as a command line.
func (f *evidenceFlags) lineFor(command string, sides []string, workload string, set map[string]string) []string {
	line := []string{"reconbench", command}
	for _, side := range sides {
		if isFile(side) {
			side = f.besideClaims(side)
		}
		line = append(line, side)
	}
	if workload != "" {
		builtins, _ := workloads.Builtins() // Loading the workload tells of an error.
		if !slices.ContainsFunc(builtins, func(b workloads.Builtin) bool { return b.Name == workload }) {
			workload = f.besideClaims(workload)
		}
		line = append(line, "--workload", workload)
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		line = append(line, "--set", key+"="+set[key])
	}
	return line
}

// besideClaims starts a relative path at the claims file, and keeps it looking like a path.
func (f *evidenceFlags) besideClaims(path string) string {
	if dir := filepath.Dir(f.claims); !filepath.IsAbs(path) && dir != "." {
		return filepath.Join(dir, path)
	}
	return path
}

// reportPack also writes the reports of the pack's runs and hunts.
func reportPack(cmd *cobra.Command, dir string) error {
	judged, err := evidence.Judge(dir)
	if err != nil {
		return err
	}
	reports.SharePalette(judged)
	summaries := map[string]*result.Summary{}
	for _, run := range judged.Runs {
		if summaries[run.Name], err = writeReports(run.Folder); err != nil {
			return err
		}
	}
	for _, h := range judged.Hunts {
		if dir := evidence.HuntDir(dir, h.Name); h.Hunt != nil {
			if err := writeAll(dir, reports.HuntFiles(h.Hunt, dir)); err != nil {
				return err
			}
		}
	}
	r, err := reports.Evidence(judged, summaries)
	if err != nil {
		return err
	}
	return cmp.Or(result.WriteJSON(dir, "claims.json", judged.Claims), publish(cmd, dir, r))
}
