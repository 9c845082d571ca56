package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/tools/txtar"
)

func TestAPICheck(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "apicheck")
}

const module = `
-- go.mod --
module example.test/m
go 1.26
-- shop/shop.go --
package shop

import (
	"io"

	"example.test/m/internal/shared"
	"example.test/m/money"
)

const Tax, Whole, Mark, Limit = 0.1, 2.0, 'x', money.Cents(5)

var Default = &Cart{}

type Rule shared.Rule
type Price = money.Cents
type Pair[T comparable] struct{ A, B T }
type Sink interface{ io.Closer }
type base struct{ ID int }
type receipt struct{ Total Price }
type Key struct{ name string }
type Cart struct {
	base
	Owner string
	items []string
}

func (p Pair[T]) First() T { return p.A }
func (c *Cart) Pay(to io.Writer) receipt { return receipt{} }
func Open(name string) *Cart { return nil }
func Same[T comparable](a, b T) bool { return a == b }
-- money/money.go --
package money

type Cents int
-- extra/extra.go --
package extra
-- internal/shared/shared.go --
package shared

type Rule struct{ Never bool }

func Helper() {}
-- cmd/tool/main.go --
package main

func Exported() {}
func main()     {}
`

func writeModule(text string) string {
	GinkgoHelper()
	files, err := txtar.FS(txtar.Parse([]byte(text)))
	Expect(err).NotTo(HaveOccurred())
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(dir, files)).To(Succeed())
	return dir
}

var _ = Describe("The check against a stored API", Ordered, ContinueOnFailure, func() {
	var stored string
	BeforeAll(func() {
		stored = filepath.Join(GinkgoT().TempDir(), "api.txt")
		Expect(write(writeModule(module), stored)).To(Succeed())
	})
	checkEdited := func(from, to string) error {
		GinkgoHelper()
		Expect(strings.Count(module, from)).To(Equal(1))
		return check(writeModule(strings.Replace(module, from, to, 1)), stored)
	}

	DescribeTable("passes", func(from, to string) { Expect(checkEdited(from, to)).To(Succeed()) },
		Entry("a new function", "func Open(", "func Close() {}\nfunc Open("),
		Entry("a new field", "Owner string", "Owner, Note string"),
		Entry("a change to a private field", "items []string", "count int"),
		Entry("a removal from an internal package", "func Helper() {}", ""),
		Entry("a removal from a main package", "func Exported() {}", ""),
		Entry("a struct that is now defined by a shared one", "type Key struct{ name string }", "type Key shared.Rule"),
	)

	DescribeTable("fails on", func(from, to, want string) {
		Expect(checkEdited(from, to)).To(MatchError(ContainSubstring(want)))
	},
		Entry("a removed name", "func Open(", "func open(", "shop.Open: removed"),
		Entry("a changed signature", "Open(name string)", "Open(name string, size int)", "shop.Open: changed from func(string)"),
		Entry("a removed method", ") Pay(", ") pay(", "Pay: removed"),
		Entry("a removed package", "extra/extra.go", "internal/extra/extra.go", "example.test/m/extra: removed"),
		Entry("a changed constant", "0.1,", "0.2,", "Tax: value changed"),
		Entry("a field lost by an embedded type", "ID int", "", "ID: removed"),
		Entry("a field lost by a private type that a method returns", "Total Price", "", "Total: removed"),
		Entry("a field lost by the internal type that defines a public one", "Never bool", "", "Rule.Never: removed"),
		Entry("a type that became an alias of another package's", "type Rule shared.Rule", "type Rule = shared.Rule", "Rule: changed"),
		Entry("a struct that can no longer be compared", "{ name string }", "{ name []byte }", "old is comparable, new is not"),
		Entry("a method added to an interface", "{ io.Closer }", "{ io.ReadCloser }", "Read: added"),
		Entry("code that does not compile", "type Cents int", "type Cents nothing", "undefined: nothing"),
	)

	It("fails on a file that is empty or missing", func() {
		dir := writeModule(module + "-- empty.txt --\n")
		Expect(check(dir, filepath.Join(dir, "empty.txt"))).To(MatchError(ContainSubstring("holds no package")))
		Expect(check(dir, filepath.Join(dir, "absent.txt"))).To(MatchError(os.ErrNotExist))
	})
})
