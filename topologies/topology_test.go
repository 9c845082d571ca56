package topologies_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/topologies"
)

var _ = Describe("the table of topologies", func() {
	It("lists the ladder with its controllers", func() {
		var names []string
		var controllers []int
		for _, d := range topologies.List() {
			names, controllers = append(names, d.Name), append(controllers, d.Controllers)
		}
		Expect(names).To(Equal([]string{"baseline", "env-merged", "fn-merged", "one-cache", "finalizer", "self-heal", "rfc0004", "rfc0004-design", "fn-shared", "triggers-apart", "triggers-merged"}))
		Expect(controllers).To(Equal([]int{9, 8, 6, 6, 6, 6, 6, 3, 9, 3, 3}))
	})

	It("gives the shipped executor Fission's defaults, and a value for every knob", func() {
		Expect(topologies.List()[6].Knobs).To(Equal(map[string]string{
			"workers": "10", "queue": "priority", "finalizer": "true", "heal": "labels", "function-namespace": "", "extra-namespaces": "0", "owner-refs": "true",
			"adopt": "false", "leader-elect": "false", "reaper": "true", "teardown": "by-name", "wait-interval": "1s", "wait-timeout": "2m0s",
		}))
		Expect(topologies.Knobs()).To(HaveLen(13))
	})

	It("watches each extra namespace once", func() {
		t, err := topologies.Parse("rfc0004,extra-namespaces=3,function-namespace=extra-2")
		Expect(err).NotTo(HaveOccurred())
		Expect(t.Namespaces()).To(ConsistOf("extra-1", "extra-2", "extra-3"))
	})

	It("changes nothing when a knob is given its listed value", func() {
		for _, d := range topologies.List() {
			plain, err := topologies.Parse(d.Name)
			Expect(err).NotTo(HaveOccurred())
			for knob, value := range d.Knobs {
				Expect(wiringOf(d.Name+","+knob+"="+value)).To(Equal(plain.Wiring()), knob)
			}
		}
	})

	DescribeTable("names the namespaces to create", func(side string, want ...string) {
		t, err := topologies.Parse(side)
		Expect(err).NotTo(HaveOccurred())
		Expect(t.Namespaces()).To(ConsistOf(want))
	}, Entry(nil, "baseline"), Entry(nil, "baseline,function-namespace=default"), Entry(nil, "baseline, function-namespace = fns", "fns"))

	DescribeTable("refuses", func(side, message string) {
		Expect(topologies.Parse(side)).Error().To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, "", "use one of baseline, env-merged"),
		Entry(nil, "rfc4", `unknown topology "rfc4"`),
		Entry(nil, "rfc0004,worker=1", "the knobs are workers, queue"),
		Entry(nil, "rfc0004,", "has no value"),
		Entry(nil, "rfc0004,adopt", "write KEY=VALUE"),
		Entry(nil, "rfc0004,adopt=yes", "it takes true|false"),
		Entry(nil, "rfc0004,workers=0", "it takes 1 to 1000"),
		Entry(nil, "rfc0004,workers=1,workers=2", "given twice"),
		Entry(nil, "rfc0004,heal=on", "off|labels|owns"),
		Entry(nil, "rfc0004,function-namespace=Not_One", "a namespace's name"),
		Entry(nil, "rfc0004,wait-interval=0s", "1ms or more"),
		Entry(nil, "rfc0004,wait-timeout=10ms", "at least wait-interval"),
		Entry(nil, "baseline,finalizer=true", "it applies to fn-merged, one-cache"),
		Entry(nil, "fn-merged,heal=labels", "it applies to one-cache, finalizer"),
	)

	It("serves only with the kubeconfig it is given", func(ctx context.Context) {
		t, err := topologies.Parse("baseline")
		Expect(err).NotTo(HaveOccurred())
		GinkgoT().Setenv("KUBECONFIG", kubeconfig)
		Expect(topologies.Serve(ctx, t, topologies.ServeOptions{})).To(MatchError(ContainSubstring("no kubeconfig given")))
		absent := topologies.ServeOptions{Kubeconfig: filepath.Join(GinkgoT().TempDir(), "absent")}
		Expect(topologies.Serve(ctx, t, absent)).To(MatchError(ContainSubstring("read the kubeconfig")))
		Expect(topologies.Serve(ctx, topologies.Topology{}, absent)).To(MatchError(ContainSubstring("Parse")))
	})
})
