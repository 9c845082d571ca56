// Package bench runs subjects against each other and records what they cost.
//
// A trial executes a plan and records. Everything after it is a pure function of that record:
//
//  1. Package workloads expands a workload and a seed into a plan, a fixed list of timed operations and faults.
//  2. A [Subject] describes a controller program as a command line. [LoadSubject] reads one from a file.
//  3. [Run] gives every side the same plan, in interleaved rounds. Each trial has a clean cluster from package envtest,
//     and the subject in a process of its own. It is read from outside, through its metrics, its pprof endpoint and a
//     tap on its API traffic. With [Options.Adaptive], the run is judged between rounds, and stops once its result is known.
//  4. A trial records a history of operations, faults, requests, changes to objects and exits, and takes profiles and
//     scrapes at each checkpoint. They go to a result folder, which package result defines.
//  5. Opening that folder derives each trial's violations and latencies from its history, with the same judge that
//     told the running trial when it had converged.
//  6. Package analysis measures the trials, compares each side with the first, and applies the gate. Package reports
//     turns its summary into text and pictures.
//
// Steps 5 and 6 need no cluster, so a later version can judge a stored run again. Packages sweep and evidence are loops
// over the same steps, and [Merge] joins a run that was split among machines.
package bench
