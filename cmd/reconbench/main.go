// Command reconbench shows whether a change to a Kubernetes controller made it better or worse, and why.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/bisect"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/invisible"
)

const (
	exitGate        = 1
	exitUsage       = 2
	exitFailed      = 3
	exitInterrupted = 130
)

// usageError marks a mistake in what the user typed or supplied.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), interrupts()...)
	defer stop()
	// A second signal ends the harness at once. Its children have guards of their own.
	context.AfterFunc(ctx, stop)

	if dir := os.Getenv(selfProfileVariable); dir != "" {
		defer profileSelf(dir)()
	}

	root, accepted := newRootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Name() != "serve" {
			envtest.DiscardLibraryLogs()
			pinConnections()
			collectLazily()
		}
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), checkValues(cmd))
		accepted = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "reconbench: interrupted")
		return exitInterrupted
	case !accepted:
		fmt.Fprintf(os.Stderr, "reconbench: %v%s\nSee '%s --help'.\n", err, hiddenInArguments(), cmd.CommandPath())
		return exitUsage
	}
	code := exitCode(err)
	if code == exitUsage {
		err = fmt.Errorf("%w%s", err, hiddenInArguments())
	}
	fmt.Fprintln(os.Stderr, "reconbench:", err)
	return code
}

// hiddenInArguments returns what to add to an error if the command was pasted with an invisible character.
func hiddenInArguments() string {
	for i, arg := range os.Args[1:] {
		if found := invisible.First(arg); found != "" {
			return fmt.Sprintf(" (argument %d has the invisible character %s)", i+1, found)
		}
	}
	return ""
}

// interrupts leaves out SIGHUP under nohup, where asking for it would undo the user's choice.
func interrupts() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

func exitCode(err error) int {
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case errors.As(err, &faultError{}):
		return exitGate
	case errors.As(err, &usageError{}), errors.As(err, &scaffold.InputError{}), is(result.ErrOccupied), is(analysis.ErrBadInput), is(bench.ErrBuild),
		is(bench.ErrMismatch), is(result.ErrNotResumable), is(evidence.ErrBadClaims), is(bisect.ErrNoSuchTarget):
		return exitUsage
	}
	return exitFailed
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reconbench",
		Short: "Show whether a change to a Kubernetes controller made it better or worse, and why",
		Long: `reconbench runs versions of a controller against a real apiserver under the same churn, and
reports what differs, what does not, and what it cannot tell.

Exit codes: 0 done, 1 the gate or a workload's failOn failed, or check or hunt found something, 2 bad
usage or input, 3 the run failed or could not judge, 130 interrupted.
Set NO_COLOR to turn colours off.`,
		Example:       "  reconbench list\n  reconbench run baseline rfc0004 --quick",
		Version:       fmt.Sprintf("%s %s %s/%s", bench.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newInitCommand(), newCheckCommand(), newRunCommand(&runFlags{}), newCompareCommand(), newBisectCommand(), newHuntCommand(&huntFlags{}), newSweepCommand(), newEvidenceCommand(&evidenceFlags{}), newDiffCommand(),
		newReportCommand(), newMergeCommand(), newPlanCommand(), newListCommand(), newServeCommand(),
	)
	root.SetVersionTemplate("reconbench {{.Version}}\n")
	addCompletions(root)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Example = "  reconbench help compare"
		// By itself it answers an unknown command with exit code 0.
		help.Args = func(_ *cobra.Command, args []string) error {
			_, _, err := root.Find(args)
			return err
		}
	}
	return root
}

// arguments accepts from least to most arguments, and names them when it does not.
func arguments(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s takes %s, and was given %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}
