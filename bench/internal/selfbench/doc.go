// Package selfbench holds the benchmarks behind `make selfbench`, which measure the harness itself: how long it
// takes, how fast it drives, and how much of the machine it takes from its subject.
//
// Each run keeps its result folder under results/selfbench, and each run of `scale` the harness's own CPU and heap
// profiles beside it.
package selfbench
