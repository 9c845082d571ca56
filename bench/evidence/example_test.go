package evidence_test

import (
	"fmt"
	"os"

	"github.com/reconbench/reconbench/bench/evidence"
)

func ExampleJudge() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	claims, err := evidence.Parse("claims.yaml", []byte(`
title: Fewer controllers
runs:
  main: {sides: [baseline, rfc0004], workload: mixed}
let:
  change: main.pair('baseline', 'rfc0004')
claims:
  - id: 1
    published: Nine controllers become six
    measured: ${change.show('controllers/count', 'populate')}
    check: change.change('controllers/count', 'populate') == -3.0
`))
	if err != nil {
		panic(err)
	}
	if err := evidence.Start(dir, claims, false, nil); err != nil {
		panic(err)
	}

	// bench.Run would now write each run to evidence.RunDir(dir, name). Until then, its claims are inconclusive.
	judged, err := evidence.Judge(dir)
	if err != nil {
		panic(err)
	}
	for _, c := range judged.Claims {
		fmt.Printf("%s: %s (%s), because %s\n", c.Published, c.Verdict, c.Gap.Kind, c.Reason)
	}
	// Output: Nine controllers become six: inconclusive (not-begun), because the run `main` has not begun
}
