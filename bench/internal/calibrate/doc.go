// Package calibrate holds the benchmarks behind `make calibrate`, which measure the harness's verdicts on
// real trials: how often they cry wolf, and whether they find regressions that were planted.
//
// Each benchmark keeps its result folder under results/calibrate. With RECONBENCH_REJUDGE set, it judges
// that folder again and runs nothing.
package calibrate
