package scaffold_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/scaffold"
)

var _ = Describe("A project with no CRD", func() {
	const marked = "{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {shop.test/publish: 'true'}}}"
	project := files{"go.mod": goMod, "cmd/main.go": `package main
import (ctrl "sigs.k8s.io/controller-runtime"; corev1 "k8s.io/api/core/v1")
const key = "shop.test/publish"
func main() { ctrl.NewManager(config, options); builder.For(&corev1.Service{}) }
`}

	It("gives what it watches, and the examples of its pages and tests", func() {
		o := project.with(files{
			"README.md": "```sh\nmake\n```\n1. Apply:\n   ```yaml\n   kind: Service\n   apiVersion: v1\n   ...\n   metadata: {name: a}\n   ---\n   " + marked + "\n   ```\n" +
				"```yaml\nkind: [Service\n```\n",
			"test/web.yaml":       marked,
			"config/metrics.yaml": "{apiVersion: v1, kind: Service, metadata: {name: metrics}}",
		}).init()
		Expect(o.input.Watched).To(HaveExactElements("Service"))
		Expect(o.samples()).To(HaveExactElements("test/web.yaml", "README.md"))
		Expect(o.input.Files[1].Objects).To(HaveExactElements(HaveField("GetName()", "a"), HaveField("GetName()", "web")))
	})

	It("is refused if it declares a kind, whose CRD is then yet to be generated", func(ctx context.Context) {
		declaring := project.with(files{"cmd/types.go": `package main
import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
type Widget struct { metav1.ObjectMeta }
`})
		Expect(scaffold.Open(ctx, declaring.write(), scaffold.Options{})).Error().To(MatchError(ContainSubstring("make manifests")))
	})
})
