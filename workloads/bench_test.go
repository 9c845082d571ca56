package workloads_test

import "testing"

func BenchmarkPlan(b *testing.B) {
	for b.Loop() {
		if _, err := planOf("mixed", map[string]string{"functions": "10000", "poolmgr": "98"}, 1); err != nil {
			b.Fatal(err)
		}
	}
}
