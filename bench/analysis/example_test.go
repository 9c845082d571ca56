package analysis_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
)

func ExampleSummarize() {
	folder, err := result.Open("../../cmd/reconbench/testdata/format1/result")
	if err != nil {
		log.Fatal(err)
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		log.Fatal(err)
	}
	controllers, _ := summary.Metric("controllers/count", "populate")
	before, after := controllers.Values[0], controllers.Values[1]
	fmt.Println(*before.Median, "controllers become", *after.Median)
	fmt.Printf("%s (%s): %s\n", after.Verdict, after.ReasonCode, after.Reason)
	// Output:
	// 9 controllers become 6
	// unsure (single-trial): one trial cannot tell a change from noise
}

func ExampleImport() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	// Two goroutine profiles, as /debug/pprof/goroutine?debug=1 serves them.
	const profile = "goroutine profile: total %[1]d\n%[1]d @ 0x401001 0x402001\n#\t0x401000\tmain.poll+0x10\t/src/main.go:12\n\n"
	before, after := filepath.Join(dir, "before.txt"), filepath.Join(dir, "after.txt")
	for file, goroutines := range map[string]int{before: 40, after: 10} {
		if err := os.WriteFile(file, fmt.Appendf(nil, profile, goroutines), 0o644); err != nil {
			panic(err)
		}
	}

	folder, err := analysis.Import(before, after, filepath.Join(dir, "result"))
	if err != nil {
		panic(err)
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		panic(err)
	}
	fmt.Println(summary.Opening[1])
	// Output: Differs: goroutines 40 → 10 (-75%): main.poll at the reference's main.go:12.
}
