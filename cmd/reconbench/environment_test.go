package main

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("The harness's garbage, in percent of its live heap", func(liveMiB, percent int) {
	Expect(gcPercent(uint64(liveMiB) << 20)).To(Equal(percent))
}, Entry(nil, 0, 300), Entry(nil, 20, 300), Entry(nil, 40, 200), Entry(nil, 200, 100), Entry(nil, 500, 80), Entry(nil, 4000, 50))
