package bench

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a subject file with processes", func() {
	loadText := func(text string) (Subject, error) {
		path := filepath.Join(GinkgoT().TempDir(), "subject.yaml")
		Expect(os.WriteFile(path, []byte("format: 1\nrun: [sh]\n"+text), 0o600)).To(Succeed())
		return LoadSubject(path)
	}

	It("keeps a secret that is named at the top from each process that has it", func() {
		s, err := loadText("secrets: [A]\nprocesses:\n  one: {env: {A: a, B: b}, secrets: [B]}\n  two: {}\n")
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Processes).To(HaveExactElements(HaveField("Secrets", ConsistOf("A", "B")), HaveField("Secrets", BeEmpty())))
	})

	DescribeTable("is refused with its line", func(text, message string) {
		_, err := loadText(text)
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, "secrets: [C]\nprocesses:\n  one: {env: {A: a}}\n", `:3: unknown variable, flag or file "C"`),
		Entry(nil, "processes:\n  one: {}\n  two:\n", ":5: the process two has no keys"),
		Entry(nil, "processes:\n  one: {}\n  My_Two: {}\n", `:5: subject cannot have the process "My_Two"`),
		Entry(nil, "processes:\n  leader:\n    replicas: 2\n", `:4: subject cannot have the process "leader"`),
		Entry(nil, "processes:\n  a: {replicas: 2}\n  a-1: {}\n", ":5: subject can have up to 16 processes, each with a name of its own"),
	)
})
