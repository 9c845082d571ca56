// Package bench runs subjects against each other and records what they cost.
//
// A [Subject] is a controller program, described as a command line. [Run] gives every side the same
// workload plan in interleaved rounds. Each trial has a clean cluster and the subject in a process of its
// own, read from outside through its metrics, its pprof endpoint and a tap on its API traffic. What the
// trials capture goes to a result folder (package result), from which package analysis draws verdicts.
package bench
