package scaffold_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/scaffold"
)

var _ = Describe("Another way to run the operator", func() {
	// inEachWay returns the subject file and the copy, as one text for each way.
	inEachWay := func(manifests string, lack scaffold.Lack) (texts []string) {
		GinkgoHelper()
		options := scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader(rbac + manifests)}
		project, err := scaffold.Open(context.Background(), bare(newManager+metricsFlag).write(), options)
		Expect(err).NotTo(HaveOccurred())
		before, err := project.Subject()
		Expect(err).NotTo(HaveOccurred())
		for _, way := range project.Ways(lack) {
			other, err := project.With(context.Background(), way)
			Expect(err).NotTo(HaveOccurred())
			subject, err := other.Subject()
			Expect(err).NotTo(HaveOccurred())
			copied, err := other.Copy()
			Expect(err).NotTo(HaveOccurred())
			texts = append(texts, string(subject.Data)+string(copied.Data))
		}
		Expect(project.Subject()).To(Equal(before), "a way that does not help is taken back")
		return texts
	}

	It("reads metrics over HTTPS, and then looks for them", func() {
		Expect(inEachWay(deployment("args: [-v]", ""), scaffold.LacksMetrics)).To(HaveExactElements(
			ContainSubstring("token: '{{.Token}}'\n  url: https://{{.MetricsAddr}}/metrics\n"), ContainSubstring("token: '{{.Token}}'\n  url: auto\n")))
	})

	It("leaves out the webhooks of admission and of conversion", func() {
		converting := strings.Replace(crd("Widget", "Namespaced", withStatus), "spec: {", "spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1]}}, ", 1)
		Expect(inEachWay(deployment("", "")+hooks+converting, scaffold.LacksWebhooks)).To(HaveExactElements(
			And(ContainSubstring("Left out the webhooks"), ContainSubstring("kind: ClusterRoleBinding"), Not(ContainSubstring("Webhook")))))
	})

	It("moves the flags only if there is a positional argument", func() {
		Expect(inEachWay(deployment("args: [-v]", ""), scaffold.LacksStart)).To(BeEmpty())
		Expect(inEachWay(deployment("args: [-v, serve]", ""), scaffold.LacksStart)).To(HaveExactElements(ContainSubstring(metricsArg + "\n  - '{{.Args}}'\n")))
	})
})
