package wording

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// edits says what a pull request changed of the things that judge it.
func (s summary) edits() []Line {
	gate := s.run.Gate
	if gate == nil {
		return nil
	}
	var lines []Line
	switch other := s.Gate.BaseWorkload; {
	case other != nil:
		lines = baseWorkload(*other)
	case gate.BaseWorkloadError != "":
		lines = tagged(Caution, "The workload was edited, and the base's was not run, because it does not load: "+gate.BaseWorkloadError+".")
	case gate.WorkloadEdited:
		lines = tagged(Caution, "The workload was edited, and the base's was not run, because the gate accepts the edit.")
	}
	if gate.Edited {
		lines = append(lines, Line{Tag: Caution, Text: "The gate was edited. Until that is merged, the base's gate applies as well."})
	}
	if gate.Expired > 0 {
		lines = append(lines, Line{Tag: Note, Text: "What the base accepts already does not count again, so " + prose.Count(gate.Expired, "line") + " under accept can be deleted."})
	}
	return lines
}

func baseWorkload(other result.BaseWorkload) []Line {
	const edited, where = "The workload was edited, so the base's was run as well", " See " + result.BaseWorkloadDir + "/report.md."
	switch {
	case len(other.Opening) == 0:
		return tagged(Caution, "The workload was edited, and the run of the base's is missing.")
	case other.Outcome == result.GateFailed:
		_, first, _ := strings.Cut(other.Opening[min(1, len(other.Opening)-1)], ": ") // Its tag would be the second.
		return tagged(Wrong, edited+". It fails: "+first+where)
	case other.Outcome == result.GateInconclusive:
		return tagged(Caution, edited+", and is inconclusive."+where)
	}
	return tagged(Caution, edited+". It passes.")
}

// plainName matches what YAML reads as it is written, inside braces too.
var plainName = regexp.MustCompile(`^[A-Za-z][\w ./-]*$`)

// AcceptLines returns the lines of a gate file that accept something.
func AcceptLines(accept result.ToAccept) []string {
	quote := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return strconv.Quote(name)
	}
	lines := []string{"accept:"}
	for _, name := range accept.Names {
		lines = append(lines, "  - "+quote(name))
	}
	for _, c := range accept.Costs {
		most := ""
		if c.Max != nil {
			most = fmt.Sprintf(", max: %.0f%%", 100**c.Max)
		}
		lines = append(lines, fmt.Sprintf("  - {metric: %s, phase: %s%s}", quote(c.Metric), quote(c.Phase), most))
	}
	return lines
}
