package workloads_test

import "testing"

func BenchmarkPlan(b *testing.B) {
	for b.Loop() {
		if _, err := planOf("scale", nil, 1); err != nil {
			b.Fatal(err)
		}
	}
}
