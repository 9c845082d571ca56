package senders

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/internal/lists"
)

// ExtraLine returns the lines at which this side sends some extra requests that another side does not, or "".
func (t *Trace) ExtraLine(other *Trace, q Query, extra float64) string {
	if len(other.trial.Phases) == 0 { // It was not traced.
		return ""
	}
	ours, _ := t.strata(q)
	theirs, unsampled := other.strata(q)
	// A route is the lines of a chain that both versions have. New and edited lines are pooled by the rest of their chain.
	twins, shared := t.twinsIn(other)
	ourRoute := func(x sample) string { return x.sender.route(twins) }

	var newLines, oldLines []string
	var sentByNew float64
	for _, samples := range lists.GroupBy(q.admitted(ours), ourRoute) {
		route := ourRoute(samples[0])
		here, ourVariance := count(ours, func(x sample) bool { return q.admits(x) && ourRoute(x) == route })
		there, theirVariance := count(theirs, func(x sample) bool { return q.admits(x) && x.sender.route(shared) == route })
		rise := here - there - unsampled
		// If the other side sends none of the kind, every sample is an extra request.
		sure := len(theirs) == 0 && unsampled == 0 || stats.BeyondSampling(rise, ourVariance+theirVariance) && rise >= max(overlooked(ours), overlooked(theirs))
		switch {
		case !sure || rise < leastShare*extra:
		case there == 0:
			sentByNew += rise
			newLines = append(newLines, mainLines(samples, func(c chain) string { return t.newLine(c, twins) }, min(rise, extra))...)
		default:
			oldLines = append(oldLines, mainLines(samples, t.line, min(rise, extra))...)
		}
	}
	// An added write often makes the old lines run more often too.
	if 2*sentByNew >= extra {
		return joinLines(newLines)
	}
	return joinLines(append(newLines, oldLines...))
}

func (c chain) route(names map[profiles.Frame]string) string {
	if len(c) == 0 {
		return "library"
	}
	named := lists.Filter(c, func(f profiles.Frame) bool { return names[f] != "" })
	lines := lists.Map(named, func(f profiles.Frame) string { return names[f] })
	return strings.Join(lines, " ")
}

// overlooked is about the most requests that a line may send and yet be in no sample, by the rule of three.
func overlooked(strata []stratum) float64 {
	var skipped, all float64
	for _, x := range slices.Concat(strata...) {
		skipped, all = skipped+x.Weight*(x.Weight-1), all+x.Weight
	}
	return 3 * skipped / max(1, all)
}

// newLine picks a chain's innermost line that the other version lacks.
func (t *Trace) newLine(c chain, twins map[profiles.Frame]string) string {
	for i, f := range c {
		if _, read := t.statements[lineOf(f)]; read && twins[f] == "" {
			return t.line(c[i:])
		}
	}
	return t.line(c)
}

// twinsIn gives the sampled lines that another version has too their names there: first this version's, then the other's.
func (t *Trace) twinsIn(other *Trace) (twins, shared map[profiles.Frame]string) {
	ours, theirs := t.frames(), other.frames()
	twins, shared = map[profiles.Frame]string{}, map[profiles.Frame]string{}
	for _, f := range ours {
		if twin, ok := t.mostAlike(f, other, theirs); ok {
			if back, ok := other.mostAlike(twin, t, ours); ok && back == f {
				twins[f], shared[twin] = lineOf(twin), lineOf(twin)
			}
		}
	}
	return twins, shared
}

// frames lists the sampled lines whose statements are known.
func (t *Trace) frames() []profiles.Frame {
	var frames []profiles.Frame
	for _, x := range t.samples {
		for _, f := range x.sender {
			if _, read := t.statements[lineOf(f)]; read && !slices.Contains(frames, f) {
				frames = append(frames, f)
			}
		}
	}
	return frames
}

// mostAlike finds a line's statement in the same function of another version. Copies of it are told apart by their
// neighbours, first by the one before, which tends to prepare the request.
func (t *Trace) mostAlike(f profiles.Frame, other *Trace, candidates []profiles.Frame) (best profiles.Frame, alone bool) {
	ours, most := t.statements[lineOf(f)], -1
	for _, c := range candidates {
		theirs := other.statements[lineOf(c)]
		if c.Function != f.Function || theirs.Text != ours.Text {
			continue
		}
		score := 0
		if theirs.Before == ours.Before {
			score += 2
		}
		if theirs.After == ours.After {
			score++
		}
		if score >= most {
			best, alone, most = c, score > most, score
		}
	}
	return best, alone
}
