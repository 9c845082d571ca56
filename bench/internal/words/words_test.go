package words_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/words"
	"github.com/reconbench/reconbench/bench/result"
)

func TestWords(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "words")
}

var _ = DescribeTable("An amount",
	func(value float64, unit result.Unit, want string) { Expect(words.Amount(value, unit)).To(Equal(want)) },
	Entry("keeps the half of a count's median", 155.5, result.Unit("reconciles"), "155.5"),
	Entry("keeps the half of a change in counts", -116.5, result.Unit("requests"), "-116.5"),
	Entry("rounds any other count", 8.0/3, result.Unit("reconciles"), "2.67"),
	Entry("rounds bytes", 5_812_345.5, result.Bytes, "5.81 MB"),
	Entry("rounds seconds", 120.5001, result.Seconds, "121 s"),
)
