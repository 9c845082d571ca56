// Package proptest holds what the property tests of the reports share.
package proptest

import (
	"flag"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"pgregory.net/rapid"
)

// Check runs a property inside a spec. The seed is fixed unless -rapid.seed gives another.
func Check(property func(*rapid.T, gomega.Gomega)) {
	ginkgo.GinkgoHelper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		gomega.Expect(seed.Set("1")).To(gomega.Succeed())
	}
	rapid.Check(ginkgo.GinkgoT(), func(t *rapid.T) { property(t, gomega.NewWithT(t)) })
}

// Name draws text that tries to be markup, an escape sequence, or too long or wide to fit.
func Name() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.StringN(1, 6, -1), rapid.SampledFrom([]string{
		" ", "|", `\`, `\|`, "`", "```", "*", "_", "~~", "#", "- ", "1. ", "===", "> ", "$", "'", `"`, "/", "=", ",", "%", "-8",
		"<b>", "</details>", "<!--", "]]>", "&amp;", "[a](b)", "![a](b)", "http://a.example", "www.a.example", "a@a.example",
		"\n", "\r\n", "\t", "\x00", "\x1b[2J", "\u009b", "\u202e", "\u2028", "\xff", "控制器", "👩\u200d🔬", "❤\ufe0f", "e\u0301",
		"rfc0004,workers=1", strings.Repeat("W", 60), strings.Repeat("幅", 60),
	}))
	return rapid.Map(rapid.SliceOfN(piece, 1, 6), func(pieces []string) string { return strings.Join(pieces, "") })
}
