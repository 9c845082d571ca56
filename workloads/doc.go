// Package workloads puts a controller under a repeatable load, and judges from the API alone what it made of it.
//
// [Load] reads a workload file into a [Spec]. [Spec.Plan] expands that with a seed into a [Plan], a fixed list of timed
// operations. Code can take that list as a [Script], make another plan of it, and save any plan as a workload file.
//
// [Start] opens a [Session] on a cluster, in which each phase is driven by [Session.Drive] and ended by
// [Session.Checkpoint], whose [Report] holds the latency of each operation and the rules that are broken. A report
// follows from the events of the session alone, so [Replay] gives it again from a trial's stored history.
//
// The file format is described in docs/workloads.md.
package workloads
