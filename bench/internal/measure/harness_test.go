package measure

import (
	"os/exec"
	"slices"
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
	listed, err := exec.CommandContext(ctx, "go", "list", "-deps", ownModule+"/topologies/internal/wiring").Output()
	Expect(err).NotTo(HaveOccurred())
	// These two allocate nothing as they are initialized.
	imported := slices.DeleteFunc(strings.Fields(string(listed)), func(path string) bool {
		return path == ownModule+"/internal/syncmap" || path == ownModule+"/internal/lists"
	})
	Expect(imported).To(ContainElement("k8s.io/client-go/rest"))
	for _, prefix := range harnessOnly {
		Expect(imported).NotTo(ContainElement(HavePrefix(prefix)))
	}
})
