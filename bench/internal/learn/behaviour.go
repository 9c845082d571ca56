package learn

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/state"
)

// behaviour returns a group as a change, and whether it is steady.
func (g *group) behaviour(m *model, few bool) (result.BehaviourChange, bool) {
	steady := g.steady()
	if len(steady) == 0 || len(steady) <= m.varying[steady[0].matter()] {
		return result.BehaviourChange{}, false
	}
	d, t := steady[0], g.side[0]
	change := result.BehaviourChange{
		Phase: t.record.Phases[d.index].Name, Name: g.name, Effect: d.effect, Resource: d.kind, Field: flat.Show(d.shown), Objects: len(steady),
		Example: result.Example{Object: t.describe(d.object, d.slot, d.kind)},
	}
	change.Example.Reference, change.Example.Value = excerpts(d.reference, d.found)
	if d.renamed && d.object != state.None {
		withName := strings.NewReplacer("<name>", t.parents[d.object].Name).Replace
		change.Example.Reference, change.Example.Value = excerpts(withName(d.reference), withName(d.found))
	}
	for object, f := range m.checkpoints[d.index].families {
		sameSet := object == d.object || object >= 0 && d.object >= 0 && m.parents[object].Set == m.parents[d.object].Set
		if f.member(d.slot) != nil && (d.slot != "" || sameSet) || d.field == "" && sameSet && f.member("") != nil {
			change.Of++
		}
	}
	change.Of = max(change.Of, change.Objects)
	// With few trials, only a difference that is the same in many objects cannot be a random value or a race.
	pairs := map[[2]string]bool{}
	for _, d := range steady {
		pairs[[2]string{d.reference, d.found}] = true
	}
	mayBeRandom := mayBeVersion(d) || mayBeID(d.reference, d.found) || d.renamed && (d.reference == absent || d.found == absent)
	return change, !few || !mayBeRandom && change.Objects == change.Of && change.Objects >= fewTrials && 2*len(pairs) <= change.Objects
}

// mayBeVersion is true of long numbers in a variable, a label or an annotation, where operators put resource versions.
func mayBeVersion(d difference) bool {
	isLongNumber := func(text string) bool { return len(text) >= 3 && strings.Trim(text, "0123456789") == "" }
	return isLongNumber(d.reference) && isLongNumber(d.found) && (strings.HasSuffix(d.field, ".value") || strings.Contains(d.field, ".metadata"+flat.Step))
}

// word is a run of the characters that IDs are made of.
var word = regexp.MustCompile(`[A-Za-z0-9]+`)

// plainWord is a number, or a word as the API's constants are written.
var plainWord = regexp.MustCompile(`^(\d+|([A-Z][a-z]{2,})+)$`)

// mayBeID reports whether two values differ as two IDs from one generator do, which only more trials could rule out:
// in nothing but runs of five characters or more, of equal length, that differ in most places.
func mayBeID(a, b string) bool {
	// Only some IDs look like hashes.
	const masked, shortest = "MASKED", 5
	a, b = strings.ReplaceAll(flat.WithoutImageDigests(a), "<hash>", masked), strings.ReplaceAll(flat.WithoutImageDigests(b), "<hash>", masked)
	if a == b || word.ReplaceAllString(a, "x") != word.ReplaceAllString(b, "x") {
		return false
	}
	return slices.EqualFunc(word.FindAllString(a, -1), word.FindAllString(b, -1), func(x, y string) bool {
		if x == masked || y == masked {
			return min(len(x), len(y)) >= shortest
		}
		if x == y || len(x) != len(y) || plainWord.MatchString(x) && plainWord.MatchString(y) {
			return x == y
		}
		differing := 0
		for i := range len(x) {
			if x[i] != y[i] {
				differing++
			}
		}
		return len(x) >= shortest && 2*differing > len(x)
	})
}

// excerpts cuts two long values down to where they first differ.
func excerpts(a, b string) (string, string) {
	const most, context = 80, 20
	x, y := []rune(a), []rune(b)
	common := 0
	for common < min(len(x), len(y)) && x[common] == y[common] {
		common++
	}
	cut := func(text []rune) string {
		if max(len(x), len(y)) > most && common > context {
			text = append([]rune("…"), text[common-context:]...)
		}
		if len(text) > most {
			text = append(text[:most:most], '…')
		}
		return string(text)
	}
	return cut(x), cut(y)
}

// Vanished returns the kinds of write, and the watches, that every trial of the reference has and none of a side's.
func Vanished(reference, side []result.Trial) []result.BehaviourChange {
	if len(reference) == 0 || len(side) == 0 {
		return nil
	}
	// A write that is seen once or twice may come from a race.
	least := int64(1)
	if min(len(reference), len(side)) < fewTrials {
		least = fewTrials
	}
	var changes []result.BehaviourChange
	for _, kind := range keysOf(requestKinds(reference[0]), nil) {
		verb, resource, _ := strings.Cut(kind, " ")
		seldom := func(t result.Trial) bool { n := requestKinds(t)[kind]; return n == 0 || verb != "watch" && n < least }
		ever := func(t result.Trial) bool { counts := requestKinds(t); return counts == nil || counts[kind] > 0 }
		if !slices.ContainsFunc(reference, seldom) && !slices.ContainsFunc(side, ever) {
			changes = append(changes, result.BehaviourChange{
				Phase: result.AllPhases, Name: kind, Resource: resource, Verb: verb, Example: result.Example{Reference: "made", Value: "never made"},
			})
		}
	}
	return changes
}

// requestKinds counts a trial's writes and watches that were allowed. It is nil if the trial recorded no requests.
func requestKinds(t result.Trial) map[string]int64 {
	var counts map[string]int64
	for _, p := range t.Phases {
		if p.API == nil {
			continue
		}
		if counts == nil {
			counts = map[string]int64{}
		}
		for _, resource := range p.API.Watched {
			counts["watch "+resource]++
		}
		for _, q := range p.API.Requests {
			if q.Writes() && q.Status < http.StatusBadRequest && q.Resource != "leases" {
				counts[q.Verb+" "+path.Join(q.Resource, q.Subresource)] += q.Count
			}
		}
	}
	return counts
}
