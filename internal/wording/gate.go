package wording

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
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

func newWatch(c result.Caveat) string {
	text := fmt.Sprintf("%s now watches %s. A watch costs a list at start-up, a cache and goroutines", c.Side, List(c.Patterns))
	if c.Amount > 0 {
		text += fmt.Sprintf(": %s more of them serve watches here", prose.Number(c.Amount))
	}
	return text + "."
}

func blocked(b result.Blocker, when string) (evidence, remedy string) {
	evidence = "A controller of it never started" + when + ": "
	switch b.Cause {
	case result.BlockedByKind:
		return evidence + "the cluster does not serve " + b.Kind + ".", "Add that CRD under `crds`."
	case result.BlockedByRoles:
		return evidence + "its roles forbid it to " + Request(*b.Request) + ".", "Add that permission to a role of its own."
	case result.BlockedByLease:
		return evidence + "it waits for the leader's lease.", "Turn leader election off, or see that nothing else holds the lease."
	}
	return evidence + "it waits for a cache that never syncs.", "Its log may say which list or watch fails."
}

// Faults has a sentence for each crash of a summary, and for each finding that is more than advice.
func Faults(s *result.Summary) []string {
	texts := lists.Map(s.Crashes, Crash)
	for _, f := range s.Findings {
		if !f.Advisory {
			texts = append(texts, f.Side+": "+f.Evidence)
		}
	}
	return texts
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
