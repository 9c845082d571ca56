package reports

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// provenance says what was run, on what, and what became of each trial.
func (r report) provenance() []doc.Block {
	run := r.folder.Run
	var blocks []doc.Block
	if len(run.Command) > 0 {
		blocks = append(blocks, doc.Command(shellCommand(withoutOut(run.Command))))
	}
	blocks = append(blocks, runFacts(run, r.folder.Trials), versionTable(run.Sides))
	if len(r.folder.Trials) > 0 && !run.Imported {
		blocks = append(blocks, doc.Details{Summary: "Every trial, in the order it ran", Blocks: []doc.Block{trialTable(r.folder.Trials)}})
	}
	return blocks
}

func runFacts(run result.Run, trials []result.Trial) doc.List {
	var facts doc.List
	add := func(name string, value doc.Text) {
		if len(value) > 0 {
			facts = append(facts, doc.Say(name+": ").Then(value))
		}
	}
	if !run.Started.IsZero() {
		add("Started", doc.Say(run.Started.UTC().Format(time.DateTime)+" UTC"))
	}
	var params []doc.Text
	for _, key := range slices.Sorted(maps.Keys(run.Workload.Params)) {
		params = append(params, doc.Name(key+"="+run.Workload.Params[key]))
	}
	add("Parameters", doc.Join(", ", params...))
	add("Plan", doc.Name(run.PlanHash))
	if run.Adaptive != nil {
		add("Rounds", doc.Say(wording.Rounds(run)))
	}
	add("Trials at a time", doc.Say(atATime(run, trials)))
	env := run.Environment
	var cpus doc.Text
	if env.CPUs > 0 {
		cpus = doc.Say(quantity.Tabular.Count(env.CPUs, "CPU"))
	}
	add("Machine", doc.Join(", ", doc.Say(env.OS), doc.Say(env.Arch), cpus))
	add("Kubernetes controllers", doc.Say(env.Controllers))
	add("Sandbox", doc.Say(env.Sandbox))
	add("Harness", doc.Name(env.Harness))
	return facts
}

// atATime is empty for a run that never tried more than one.
func atATime(run result.Run, trials []result.Trial) string {
	most := 0
	for _, t := range trials {
		if t.Invalid == "" && !t.Attribution {
			most = max(most, t.Beside)
		}
	}
	switch {
	case run.Serial != nil && most > 0:
		return fmt.Sprintf("up to %d, and then one, because %s", most+1, wording.Serial(*run.Serial))
	case run.Serial != nil:
		return "one, because " + wording.Serial(*run.Serial)
	case most > 0:
		return fmt.Sprint("up to ", most+1)
	}
	return ""
}

func versionTable(sides []result.Side) doc.Table {
	t := doc.Table{Columns: []doc.Column{
		words("Side"), words("Revision"), words("Module"), words("Go"), words("controller-runtime"), words("client-go"), words("apiserver"), words("etcd"),
		numbers("GOMAXPROCS"), numbers("GOGC"),
	}}
	for _, s := range sides {
		v := s.Versions
		t.Rows = append(t.Rows, []doc.Text{
			doc.Name(s.Name), doc.Name(s.Revision), doc.Name(s.Module), doc.Say(v.Go), doc.Say(v.ControllerRuntime), doc.Say(v.ClientGo), doc.Say(v.APIServer), doc.Say(v.Etcd),
			unlessZero(s.GOMAXPROCS), unlessZero(s.GOGC),
		})
	}
	return t
}

func unlessZero(n int) doc.Text {
	if n == 0 {
		return nil
	}
	return doc.Say(strconv.Itoa(n))
}

func trialTable(trials []result.Trial) doc.Table {
	t := doc.Table{Columns: []doc.Column{words("Folder"), words("Side"), numbers("Round"), numbers("Phases took"), words("Notes")}}
	for _, trial := range trials {
		var notes []doc.Text
		if trial.Invalid != "" {
			notes = append(notes, doc.Styled(doc.Bad, "invalid").Say(": "+trial.Invalid))
		}
		if trial.Attribution {
			notes = append(notes, doc.Say("for attribution only"))
		}
		for _, phase := range trial.Phases {
			if n := len(phase.Outstanding); n > 0 {
				what := strings.Join(first(phase.Outstanding, 3), ", ")
				if n > 3 {
					what += fmt.Sprintf(" and %d more", n-3)
				}
				notes = append(notes, doc.Name(phase.Name).Say(" did not settle: "+what))
			}
		}
		t.Rows = append(t.Rows, []doc.Text{
			doc.Name(trial.Dir), doc.Name(trial.Side), unlessZero(trial.Round), doc.Say(quantity.Tabular.Format(duration(trial), result.Seconds)), doc.Join("; ", notes...),
		})
	}
	return t
}

// duration is the time that a trial spent inside its phases.
func duration(t result.Trial) float64 {
	total := 0.0
	for _, phase := range t.Phases {
		total += phase.End - phase.Start
	}
	return total
}

// withoutOut drops the result folder from a command, which would refuse to write there a second time.
func withoutOut(args []string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		if args[i] == "--out" {
			i++
		} else if !strings.HasPrefix(args[i], "--out=") {
			kept = append(kept, args[i])
		}
	}
	return kept
}

// shellCommand quotes arguments so that a POSIX shell hands them on unchanged.
func shellCommand(args []string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./,:=+@%"
	quoted := slices.Clone(args)
	for i, arg := range args {
		if arg == "" || strings.Trim(arg, safe) != "" {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
