package reports

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func (r report) runTitle() doc.Text {
	if r.run.Imported {
		return doc.Say("Imported profiles")
	}
	return doc.Say("Workload ").Name(wording.Workload(r.run)).Say(", " + wording.Seeds(r.run))
}

// subtitle says what ran, and on what.
func (r report) subtitle() doc.Text {
	return r.runTitle().Say(": ").Then(doc.Join(", ", r.sideTexts()...)).Say(".")
}

func (r report) sideTexts() []doc.Text {
	texts := lists.Map(r.Sides, doc.Name)
	for side, text := range texts {
		if side < len(r.run.Sides) && r.run.Sides[side].Revision != "" {
			text = text.Say(" at ").Name(wording.Abbreviated(r.run.Sides[side].Revision))
		}
		role := ""
		if side == 0 && len(r.Sides) > 1 {
			role = "reference, "
		}
		texts[side] = text.Say(" (" + role + r.trialCount(side) + ")")
	}
	return texts
}

func (r report) trialCount(side int) string {
	if r.Trials[side] == 0 && !r.run.Imported {
		return "no valid trial"
	}
	trials := count(r.Trials[side], wording.TrialNoun(r.run))
	if name := r.Sides[side]; len(r.folder.Timed(name)) < len(r.folder.Valid(name)) {
		trials += fmt.Sprintf(", %d timed", len(r.folder.Timed(name)))
	}
	return trials
}

func runFacts(f *result.Folder) doc.List {
	run, env := f.Run, f.Run.Environment
	var facts doc.List
	add := func(name string, value doc.Text) {
		if len(value) > 0 {
			facts = append(facts, doc.Say(name+": ").Then(value))
		}
	}
	if !run.Started.IsZero() {
		add("Started", doc.Say(run.Started.UTC().Format(time.DateTime)+" UTC"))
	}
	add("Parameters", names(lists.Map(slices.Sorted(maps.Keys(run.Workload.Params)), func(key string) string { return key + "=" + run.Workload.Params[key] })))
	add("Plan", doc.Name(run.PlanHash))
	if run.Adaptive != nil {
		add("Rounds", doc.Say(wording.Rounds(run)))
	}
	add("Trials at a time", doc.Say(atATime(run, f.Trials)))
	var cpus doc.Text
	if env.CPUs > 0 {
		cpus = doc.Say(count(env.CPUs, "CPU"))
	}
	add("Machine", doc.Join(", ", doc.Say(env.OS), doc.Say(env.Arch), cpus))
	add("Kubernetes controllers", doc.Say(env.Controllers))
	add("Sandbox", doc.Say(env.Sandbox))
	add("Harness", doc.Name(env.Harness))
	return facts
}

// atATime is empty for a run that never tried more than one.
func atATime(run result.Run, trials []result.Trial) string {
	counted := lists.Filter(trials, func(t result.Trial) bool { return t.Invalid == "" && !t.Attribution })
	most := lists.Max(counted, func(t result.Trial) int { return t.Beside })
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
	t := newTable(words("Side"), words("Revision"), words("Module"), words("Go"), words("controller-runtime"), words("client-go"),
		words("apiserver"), words("etcd"), numbers("GOMAXPROCS"), numbers("GOGC"))
	for _, s := range sides {
		v := s.Versions
		t.Add(doc.Name(s.Name), doc.Name(s.Revision), doc.Name(s.Module), doc.Say(v.Go), doc.Say(v.ControllerRuntime), doc.Say(v.ClientGo),
			doc.Say(v.APIServer), doc.Say(v.Etcd), unlessZero(s.GOMAXPROCS), unlessZero(s.GOGC))
	}
	return t
}

func unlessZero(n int) doc.Text {
	if n == 0 {
		return nil
	}
	return number(n)
}
