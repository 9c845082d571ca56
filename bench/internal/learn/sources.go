package learn

import (
	"regexp"

	"github.com/reconbench/reconbench/bench/result"
)

// eventSource matches what controller-runtime logs as a controller starts to follow a kind. The tap cannot show that,
// since a cache watches a kind whether or not its events reach a controller.
var eventSource = regexp.MustCompile(` source: (?:\*\w+\.(\w+)(?:\[\S+ (\w+)\])?|0x)`)

// sourcesIn counts a log's event sources by kind. Those that name none count for "".
func sourcesIn(log []byte) map[string]int {
	counts := map[string]int{}
	for _, match := range eventSource.FindAllSubmatch(log, -1) {
		kind := string(match[1])
		if kind == "Unstructured" || kind == "PartialObjectMetadata" {
			kind = string(match[2])
		}
		counts[kind]++
	}
	return counts
}

// LogsTell reports whether two sides' logs name the kinds that they follow, so that [Ignored] can compare them.
func LogsTell(referenceLog, sideLog []byte) bool {
	before, after := sourcesIn(referenceLog), sourcesIn(sideLog)
	return len(before) > 0 && len(after) > 0 && after[""] <= before[""]
}

// Ignored returns the kinds of child that a side still makes, but whose changes only the reference reacts to. It takes
// the log of one trial of each.
func Ignored(referenceLog, sideLog []byte, side *Trial) []result.BehaviourChange {
	if !LogsTell(referenceLog, sideLog) {
		return nil
	}
	before, after := sourcesIn(referenceLog), sourcesIn(sideLog)
	var changes []result.BehaviourChange
	for _, kind := range keysOf(before, nil) {
		if after[kind] == 0 && side.madeKinds[kind] {
			changes = append(changes, result.BehaviourChange{
				Phase: result.AllPhases, Name: result.VerbReact + " " + kind, Resource: kind, Verb: result.VerbReact,
				Example: result.Example{Reference: "followed", Value: "ignored"},
			})
		}
	}
	return changes
}
