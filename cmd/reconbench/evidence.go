package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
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
	runFlags
	claims string
}

func newEvidenceCommand() *cobra.Command {
	var flags evidenceFlags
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
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.collect(cmd) },
	}
	cmd.Flags().StringVar(&flags.claims, "claims", "", "a claims `FILE` (default: RFC-0004's)")
	var ofRun cobra.Command
	flags.register(&ofRun)
	ofRun.Flag("out").Usage = "the pack's `DIR` (default: results/evidence, or results/evidence-quick)"
	ofRun.Flag("quick").Usage = "one trial a side and no hunt: what needs statistics is inconclusive"
	for _, name := range []string{"out", "quick", "seed", "parallel", "max-lag", "kubernetes-version", "binary-source", "controllers", "fresh-planes"} {
		cmd.Flags().AddFlag(ofRun.Flag(name))
	}
	cmd.Flags().SortFlags = false
	return cmd
}

func (f *evidenceFlags) collect(cmd *cobra.Command) error {
	if f.out == "" {
		f.out = filepath.Join("results", map[bool]string{false: "evidence", true: "evidence-quick"}[f.quick])
	}
	claims, err := evidence.Parse("built-in rfc-0004.yaml", rfcClaims)
	if cmd.Flags().Changed("claims") {
		claims, err = evidence.Load(f.claims)
	}
	if err != nil {
		return usageError{err}
	}
	comparisons, err := claims.Prepare(func(run evidence.Run) (bench.Options, error) { return f.describe(cmd, run) })
	if err != nil {
		return usageError{err}
	}
	hunts, err := f.describeHunts(cmd, claims)
	if err != nil {
		return usageError{err}
	}
	pack, err := evidence.Start(f.out, claims, f.quick, append([]string{"reconbench"}, os.Args[1:]...))
	if err != nil {
		return err
	}
	if err := hideFromGit(cmd, &result.Folder{Dir: pack.Dir}); err != nil {
		return err
	}
	switch err := runAll(cmd, comparisons, hunts); {
	case errors.Is(err, bench.ErrNotResumable):
		return err
	case err != nil:
		reportErr := reportOnPack(cmd, pack)
		cmd.PrintErrf("The finished trials are kept in %s. The same command completes the pack.\n", pack.Dir)
		return errors.Join(err, reportErr)
	}
	return reportOnPack(cmd, pack)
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

// describeHunts gives each hunt the options, and the command, that `reconbench hunt` would have. A quick pack has none.
func (f *evidenceFlags) describeHunts(cmd *cobra.Command, claims *evidence.File) ([]hunt.Options, error) {
	var hunts []hunt.Options
	for _, h := range claims.Hunts() {
		run, err := f.describe(cmd, evidence.Run{Name: h.Name, Sides: []string{h.Side}, Workload: h.Workload, Set: h.Set, Trials: 1})
		options := hunt.Options{Run: run, Budget: cmp.Or(h.Budget, hunt.DefaultBudget), NoPairs: true}
		if err = cmp.Or(err, options.Validate()); err != nil {
			return nil, fmt.Errorf("the hunt %s: %w", h.Name, err)
		}
		flags := slices.DeleteFunc(slices.Clone(run.Command[2:]), func(flag string) bool { return flag == "--quick" || flag == "--fresh-planes" })
		options.Run.Out, options.Rerun = evidence.HuntDir(f.out, h.Name), run.Command[:3]
		options.Run.Command = slices.Concat([]string{"reconbench", "hunt"}, flags, []string{"--no-pairs", "--budget", options.Budget.String()})
		if !f.quick {
			hunts = append(hunts, options)
		}
	}
	return hunts, nil
}

// describe gives a run the options, and the command, that `reconbench run` would have.
func (f *evidenceFlags) describe(cmd *cobra.Command, run evidence.Run) (bench.Options, error) {
	builtins, err := workloads.Builtins()
	if err != nil {
		return bench.Options{}, err
	}
	flags, sides := f.runFlags, slices.Clone(run.Sides)
	flags.out, flags.resume, flags.quick, flags.workload = evidence.RunDir(f.out, run.Name), true, f.quick || run.Trials == 1, run.Workload
	for i, side := range sides {
		if isSubjectFile(side) {
			sides[i] = f.besideClaims(side)
		}
	}
	command := append([]string{"reconbench", "run"}, sides...)
	if run.Workload != "" {
		if !slices.ContainsFunc(builtins, func(b workloads.Builtin) bool { return b.Name == run.Workload }) {
			flags.workload = f.besideClaims(run.Workload)
		}
		command = append(command, "--workload", flags.workload)
	}
	for _, key := range slices.Sorted(maps.Keys(run.Set)) {
		flags.set = append(flags.set, key+"="+run.Set[key])
		command = append(command, "--set", key+"="+run.Set[key])
	}
	for _, name := range []string{"seed", "parallel", "max-lag", "kubernetes-version", "binary-source", "controllers"} {
		if flag := cmd.Flag(name); flag.Changed {
			command = append(command, "--"+name, flag.Value.String())
		}
	}
	if f.freshPlanes {
		command = append(command, "--fresh-planes")
	}
	options, err := flags.runOptions(cmd, sides)
	for _, side := range options.Sides {
		err = cmp.Or(err, side.CheckProgram()) // now, since the run may be an hour away
	}
	if run.Optional && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound)) {
		cmd.PrintErrf("The run %s is left out: %v\n", run.Name, err)
		return options, evidence.ErrLeftOut
	}
	length := []string{"--quick"}
	if !flags.quick {
		options.Trials, length = run.Trials, []string{"--trials", strconv.Itoa(run.Trials)}
	}
	options.Command = slices.Concat(command, length)
	return options, err
}

// besideClaims starts a relative path at the claims file, and keeps it looking like a path.
func (f *evidenceFlags) besideClaims(path string) string {
	if dir := filepath.Dir(f.claims); !filepath.IsAbs(path) && dir != "." {
		return filepath.Join(dir, path)
	}
	return path
}

func reportOnPack(cmd *cobra.Command, pack *evidence.Pack) error {
	judged, err := writePack(pack)
	if err != nil {
		return err
	}
	if err := reports.EvidenceTerminal(cmd.OutOrStdout(), judged, terminalOptions()); err != nil {
		return err
	}
	cmd.PrintErrf("\nThe page, with every figure: %s\n", filepath.Join(pack.Dir, reports.EvidenceFile))
	return nil
}

func writePack(pack *evidence.Pack) (*result.Evidence, error) {
	judged, err := pack.Judge()
	if err != nil {
		return nil, err
	}
	summaries := map[string]*result.Summary{}
	for _, run := range judged.Runs {
		if run.Folder == nil {
			continue
		}
		if summaries[run.Name], err = writeReports(run.Folder); err != nil {
			return nil, err
		}
	}
	for _, h := range judged.Hunts {
		if dir := evidence.HuntDir(pack.Dir, h.Name); h.Hunt != nil {
			if err := writeAll((&result.Folder{Dir: dir}).WriteFile, reports.HuntFiles(h.Hunt, dir)); err != nil {
				return nil, err
			}
		}
	}
	files, err := reports.EvidenceFiles(judged, summaries)
	if err != nil {
		return nil, err
	}
	return judged, writeAll(pack.WriteFile, files)
}
