package sweep

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("A capacity", func() {
	DescribeTable("stops below the first point that does not hold", func(third made, limit result.Limit, atLeast bool, reason string) {
		c := summarize([]made{{}, {latency: madeBound}, third}).Capacities[0]
		Expect(c.Rate).To(HaveValue(Equal(20.0)))
		Expect(c.Limit).To(Equal(limit))
		Expect(c.AtLeast).To(Equal(atLeast))
		Expect(c.Reason).To(ContainSubstring(reason))
	},
		Entry(nil, made{invalid: 3}, result.MachineLimit, true, "the driver lagged"),
		Entry(nil, made{latency: 3, lag: 1.5, worked: 20}, result.MachineLimit, true, "own delay of 1.5s"),
		Entry(nil, made{latency: 3, machine: 0.95, worked: 5}, result.MachineLimit, true, "95% busy"),
		Entry(nil, made{latency: 3, machine: 0.95, worked: 20}, result.UnknownLimit, false, "100% busy, but the machine's processors were 95% busy too"),
		Entry(nil, made{latency: 3, machine: 0.95, waited: 100}, result.UnknownLimit, false, "queue of widget, but the machine's"),
		Entry("with a slow observer", made{latency: 3, observerLag: 1.5, worked: 20}, result.SubjectLimit, false, "100% busy"),
		Entry(nil, made{latency: 3, machine: 0.95, cpu: 18}, result.SubjectLimit, false, "90% of its processors"),
		Entry(nil, made{latency: 3, machine: 0.3, worked: 17}, result.SubjectLimit, false, "workers of widget were 85% busy"),
		Entry(nil, made{latency: 3, worked: 10, waited: 100}, result.SubjectLimit, false, "waited 1s"),
		Entry(nil, made{violations: 2, machine: 0.95}, result.SubjectLimit, false, "left violations (2)"),
		Entry(nil, made{latency: 3, machine: 0.7, cpu: 15, worked: 15, waited: 70}, result.UnknownLimit, false, "nothing that was measured"),
		Entry(nil, made{absent: true}, result.NoLimit, true, "no latency was measured at rate=30"),
		Entry("interrupted after one invalid attempt", made{invalid: 1}, result.NoLimit, true, "no latency"),
	)

	It("is at least the highest rate if every one holds", func() {
		s := summarize([]made{{}, {latency: 1.25}})
		c := s.Capacities[0]
		Expect(c.Rate).To(HaveValue(Equal(20.0)))
		Expect(c.AtLeast).To(BeTrue())
		Expect(c.BrokeAt).To(BeNil())
		Expect(c.Loads[1].Offered).To(HaveValue(Equal(20.0)))
		Expect(c.Loads[1].Achieved).To(HaveValue(Equal(16.0)))
		Expect(c.Loads[1].MachineCPU).To(BeNil())
		Expect(s.Warnings).NotTo(ContainElement(ContainSubstring("burst")))
	})

	It("is none if the lowest does not hold, whatever follows", func() {
		s := summarize([]made{{latency: 3}, {}})
		Expect(s.Capacities[0].Rate).To(BeNil())
		Expect(s.Capacities[0].BrokeAt).To(HaveValue(Equal(10.0)))
		Expect(s.Warnings).To(ContainElement(ContainSubstring("held the bound at rate=20")))
	})
})
