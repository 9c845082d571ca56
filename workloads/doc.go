// Package workloads puts a controller under a repeatable load, and judges from the API alone what it made of it.
//
// [Load] reads a workload file into a [Spec]. [Spec.Plan] expands that with a seed into a [Plan], a fixed list of timed
// operations. [Start] opens a [Session] on a cluster, in which each phase is driven by [Session.Drive] and ended by
// [Session.Checkpoint], whose [Report] holds the latency of each operation and the rules that are broken.
//
// The file format is described in docs/workloads.md.
package workloads
