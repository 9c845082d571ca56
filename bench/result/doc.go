// Package result defines the result folder: what a run captures, and what is concluded from it.
//
// A [Run] describes a comparison and a [Trial] is one side running the plan once. With the history, profiles
// and scrapes stored beside each trial, they are the record. A [Summary] is derived from the record and can be
// rebuilt at any time with no cluster. Times are seconds, counted from the start of the trial.
package result

// Format is the newest version of the result folder that this package reads, and the one it writes.
const Format = 1
