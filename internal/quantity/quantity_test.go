package quantity_test

import (
	"math"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

func TestQuantity(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "quantity")
}

const things result.Unit = "things"

var _ = DescribeTable("Format",
	func(v float64, unit result.Unit, want string) {
		Expect(quantity.Tabular.Format(v, unit)).To(Equal(want))
	},
	Entry(nil, 1234567.0, things, "1,234,567"),
	Entry(nil, -123456.0, things, "-123,456"),
	Entry(nil, 1200.5, things, "1,200.5"),
	Entry(nil, 0.0042, things, "0.0042"),
	Entry(nil, math.Copysign(0, -1), things, "0"),
	Entry(nil, 512.0, result.Bytes, "512 B"),
	Entry(nil, 6.22e6, result.Bytes, "6.22 MB"),
	Entry(nil, 999_900.0, result.Bytes, "1.00 MB"),
	Entry(nil, 0.0, result.Seconds, "0 s"),
	Entry(nil, -0.0504, result.Seconds, "-50.4 ms"),
	Entry(nil, 118.2, result.Seconds, "118 s"),
)

var _ = DescribeTable("Percent",
	func(share float64, want string) { Expect(quantity.Tabular.Percent(share)).To(Equal(want)) },
	Entry(nil, 0.0, "0%"),
	Entry("never rounds a change to nothing", 0.0002, "+0.02%"),
	Entry(nil, -0.667, "-66.7%"),
	Entry(nil, 25.0, "+2,500%"),
)

var _ = DescribeTable("An amount in prose",
	func(v float64, unit result.Unit, want string) { Expect(quantity.Prose.Format(v, unit)).To(Equal(want)) },
	Entry("keeps the half of a count's median", 155.5, things, "155.5"),
	Entry("keeps the half of a change in counts", -116.5, things, "-116.5"),
	Entry("rounds any other count", 8.0/3, things, "2.67"),
	Entry("has no commas", 1234567.0, things, "1234567"),
	Entry("rounds bytes", 5_812_345.5, result.Bytes, "5.81 MB"),
	Entry("rounds up into the next multiple", 999_900.0, result.Bytes, "1 MB"),
	Entry("rounds seconds", 120.5001, result.Seconds, "121 s"),
	Entry("drops trailing zeros", 10.0, result.Seconds, "10 s"),
	Entry("stays in milliseconds", 0.00025, result.Seconds, "0.25 ms"),
)

var _ = DescribeTable("A percentage in prose",
	func(share float64, want string) { Expect(quantity.Prose.Percent(share)).To(Equal(want)) },
	Entry(nil, 0.0, "+0.0%"),
	Entry(nil, 0.034, "+3.4%"),
	Entry(nil, -0.667, "-67%"),
	Entry(nil, 25.0, "+2500%"),
)
