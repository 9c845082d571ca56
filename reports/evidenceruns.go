package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// evidenceRuns tells a reviewer what was run, on what, and how to repeat it.
func evidenceRuns(e *result.Evidence) []doc.Block {
	runs := doc.Table{Columns: []doc.Column{words("Run"), numbers("Valid trials"), words("Notes"), words("Command")}}
	var settings []string
	for _, run := range e.Runs {
		if run.Folder == nil {
			runs.Rows = append(runs.Rows, []doc.Text{doc.Name(run.Name), doc.Say("0"), doc.Say("not begun"), nil})
			continue
		}
		valid, planned := trialsOf(run)
		runs.Rows = append(runs.Rows, []doc.Text{
			doc.Name(run.Name), doc.Say(fmt.Sprintf("%d of %d", valid, planned)), runNotes(run.Folder), doc.Name(shellCommand(run.Folder.Run.Command)),
		})
		for _, side := range run.Folder.Run.Sides {
			if s := setting(run.Folder.Run.Environment, side.Versions); side.Versions.APIServer != "" && !slices.Contains(settings, s) {
				settings = append(settings, s)
			}
		}
	}
	for _, h := range e.Hunts {
		row := []doc.Text{doc.Name(h.Name), doc.Say("0"), doc.Say("not begun"), nil}
		if h.Hunt != nil {
			tally := h.Hunt.Tally(result.FaultKinds()...)
			row = []doc.Text{row[0], doc.Say(fmt.Sprintf("%d of %d", tally.Tried, tally.Points)), doc.Say("a hunt, under ").Name("hunts/"), doc.Name(shellCommand(h.Hunt.Command))}
		}
		runs.Rows = append(runs.Rows, row)
	}
	blocks := []doc.Block{doc.Heading{Level: 3, Text: doc.Say("Checking this evidence")}}
	if len(e.Command) > 0 {
		blocks = append(blocks, doc.Command(shellCommand(withoutOut(e.Command))))
	}
	text := doc.Say("Every verdict is computed by a check in the pack's ").Name("claims.yaml").Say(". Each run has its raw captures, report and warnings under ").
		Name("runs/").Say(", and ").Name("reconbench report").Say(" rebuilds this page from them.")
	if len(settings) > 0 {
		text = text.Say(" Measured on " + strings.Join(settings, "; and on ") + ".")
	}
	return append(blocks, doc.Paragraph(text), doc.Details{Summary: "The runs", Blocks: []doc.Block{runs}})
}

func trialsOf(run result.EvidenceRun) (valid, planned int) {
	if run.Folder == nil {
		return 0, 0
	}
	for _, side := range run.Folder.Run.Sides {
		valid, planned = valid+len(run.Folder.Valid(side.Name)), planned+run.Folder.Run.Trials
	}
	return valid, planned
}

func runNotes(f *result.Folder) doc.Text {
	var notes []doc.Text
	if n := len(slices.DeleteFunc(slices.Clone(f.Trials), func(t result.Trial) bool { return t.Invalid == "" })); n > 0 {
		notes = append(notes, doc.Say(quantity.Tabular.Count(n, "invalid trial")+" left out"))
	}
	for _, s := range f.SetAside {
		notes = append(notes, doc.Name(s.Dir).Say(" set aside: "+s.Why))
	}
	if n := len(f.Run.Resumed); n > 0 {
		notes = append(notes, doc.Say("resumed "+quantity.Tabular.Count(n, "time")))
	}
	return doc.Join("; ", notes...)
}

func setting(env result.Environment, v result.Versions) string {
	parts := []string{fmt.Sprintf("%s/%s with %s", env.OS, env.Arch, quantity.Tabular.Count(env.CPUs, "CPU"))}
	for _, part := range [][2]string{{"kube-apiserver ", v.APIServer}, {"etcd ", v.Etcd}, {"controller-runtime ", v.ControllerRuntime}, {"", v.Go}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}
