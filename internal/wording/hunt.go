package wording

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// HuntFinding says in a clause what is wrong, as in "Deployment and Service are missing after a re-create of function".
func HuntFinding(f result.HuntFinding) string {
	const most = 3
	var kinds []string
	for _, sign := range f.Signs {
		if sign != result.SignUnretried {
			kinds = lists.AppendNew(kinds, result.KindOfSign(sign))
		}
	}
	what, is := List(kinds), "is"
	if len(kinds) > most {
		what = strings.Join(kinds[:most], ", ") + " and others"
	}
	if len(kinds) > 1 {
		is = "are"
	}
	switch f.Kind {
	case "panic":
		return "the subject panics or exits"
	case "loop":
		return "the subject is in a hot loop"
	}
	wrong := map[string]string{"stuck": "still there after being deleted", "rebuilt": "destroyed and made again"}[f.Kind]
	text := fmt.Sprintf("%s %s %s", what, is, cmp.Or(wrong, f.Kind))
	switch {
	case f.During != "":
		text += " after " + f.During + " of " + f.Set
	case f.Set != "":
		text += " after a create or update of " + f.Set
	}
	return text
}

// HuntDifference says in a clause what should be true, and what is.
func HuntDifference(d result.Difference) string {
	return fmt.Sprintf("%s: expected that %s, but %s", d.Object, d.Expected, d.Actual)
}

// HuntFaults says in a sentence, with no full stop, what a plan does to the subject.
func HuntFaults(faults []result.HuntFault) string {
	if len(faults) == 0 {
		return "None is needed"
	}
	return Capitalized(strings.Join(lists.Map(faults, huntFault), "; and "))
}

var huntFaults = map[result.FaultKind]string{
	result.FaultCrash:      "{during}, the subject crashes right after its write “{write}” is stored, and restarts",
	result.FaultFailover:   "{during}, the leader crashes right after its write “{write}” is stored, and a replica takes over",
	result.FaultError:      "{during}, the write “{write}” is stored, but answered with an error",
	result.FaultTimeout:    "{during}, the write “{write}” is stored, but answered with a time-out",
	result.FaultRefusal:    "{during}, the write “{write}” is refused once",
	result.FaultDowntime:   "the subject is down {during}",
	result.FaultRelist:     "the subject gets no event {during}, and then has to list again",
	result.FaultNeverReady: "no Pod turns ready {during}",
	result.FaultLag:        "{during}, the events of {resource} come late",
}

func huntFault(f result.HuntFault) string {
	text := huntFaults[f.Kind]
	if f.Kind == result.FaultLag && f.Write != "" {
		text += " from the write “{write}” on"
	}
	return strings.NewReplacer("{during}", "during "+strings.Join(f.Operations, " and then "), "{write}", f.Write, "{resource}", f.Resource).Replace(text)
}

// Failures says which sides have shown what a workload fails on.
func Failures(failures []result.Failed) string {
	return List(lists.Map(failures, func(f result.Failed) string {
		return fmt.Sprintf("%s has a %s in %s", f.Side, f.On, quantity.Tabular.Count(f.Trials, "trial"))
	}))
}
