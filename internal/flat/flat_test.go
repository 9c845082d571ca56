package flat_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
)

func TestFlat(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "flat")
}

var _ = DescribeTable("WithoutName", func(name, text, want string) {
	path := strings.NewReplacer("|", flat.Step).Replace
	Expect(flat.WithoutName(path(text), name)).To(Equal(path(want)))
},
	Entry(nil, "app", "app", "<name>"),
	Entry(nil, "app", "http://app.default.svc/app-db", "http://<name>.default.svc/<name>-db"),
	Entry(nil, "app", "|.labels|[app.kubernetes.io/name]", "|.labels|[app.kubernetes.io/name]"),
	Entry(nil, "app", "app.kubernetes.io/name=app", "app.kubernetes.io/name=<name>"),
	Entry(nil, "app", "apps/v1 webapp", "apps/v1 webapp"),
	Entry(nil, "data", "|.data|.key", "|.data|.key"),
	Entry(nil, "shop-1", "|.data|.shop-1", "|.data|.<name>"),
	Entry(nil, "shop-1", "shop-10 shop-1svc", "shop-10 <name>svc"),
)

var _ = DescribeTable("WithoutHashes", func(text, want string) {
	Expect(flat.WithoutHashes(text, flat.Words{"-pgsql": true})).To(Equal(want))
},
	Entry(nil, "web-69c48c587d-sg842", "web-<hash>-<hash>"),
	Entry(nil, "db-pgsql", "db-pgsql"),
	Entry(nil, "134217728", "134217728"),
	Entry("an image's digest", "web@sha256:"+strings.Repeat("0a", 32), "web@sha256:"+strings.Repeat("0a", 32)),
	Entry("any other", "sha256:"+strings.Repeat("0a", 32), "sha256:<hash>"),
)

var _ = It("Shuffling a list changes its order, and no field", func() {
	random := rand.New(rand.NewPCG(1, 2))
	withEnv := func(order []int) history.Object {
		var env []any
		for _, i := range order {
			env = append(env, map[string]any{"name": fmt.Sprint("V", i), "value": fmt.Sprint(i)})
		}
		return history.Object{"env": env}
	}
	for range 200 {
		n := 1 + random.IntN(5)
		a, b := random.Perm(n), random.Perm(n)
		Expect(flat.Fields(withEnv(a))).To(Equal(flat.Fields(withEnv(b))))
		if changed := flat.Changed(withEnv(a), withEnv(b)); slices.Equal(a, b) {
			Expect(changed).To(BeEmpty())
		} else {
			Expect(changed).To(ConsistOf(WithTransform(flat.Show, Equal("env (its order)"))))
		}
		Expect(flat.Changed(withEnv(a), withEnv(append(b, n)))).To(HaveEach(ContainSubstring(fmt.Sprintf("[V%d]", n))))
	}
})

var _ = It("A hash that happens to have no letter fits <hash>, and a short number does not", func() {
	Expect(flat.Matches("5698564555", "", "<hash>")).To(BeTrue())
	Expect(flat.Matches("8080", "", "<hash>")).To(BeFalse())
})
