package measure

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMeasure(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "measure")
}

var _ = It("takes no package of the model's for the harness's", func(ctx SpecContext) {
	listed, err := exec.CommandContext(ctx, "go", "list", "-deps", ownModule+"/topologies").Output()
	Expect(err).NotTo(HaveOccurred())
	imported := strings.Fields(string(listed))
	Expect(imported).To(ContainElement("k8s.io/client-go/rest"))
	for _, prefix := range harnessOnly {
		Expect(imported).NotTo(ContainElement(HavePrefix(prefix)))
	}
})
