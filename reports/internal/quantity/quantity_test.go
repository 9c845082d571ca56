package quantity_test

import (
	"math"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/quantity"
)

func TestQuantity(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "quantity")
}

const things result.Unit = "things"

var _ = DescribeTable("Format",
	func(v float64, unit result.Unit, want string) { Expect(quantity.Format(v, unit)).To(Equal(want)) },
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
	func(share float64, want string) { Expect(quantity.Percent(share)).To(Equal(want)) },
	Entry(nil, 0.0, "0%"),
	Entry("never rounds a change to nothing", 0.0002, "+0.02%"),
	Entry(nil, -0.667, "-66.7%"),
	Entry(nil, 25.0, "+2,500%"),
)
