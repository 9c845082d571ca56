package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/reconbench/reconbench/internal/yamlfile"
)

func TestYAMLFile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "yamlfile")
}

type settings struct {
	Name  string             `yaml:"name,required"`
	Count int                `yaml:"count"`
	Wait  time.Duration      `yaml:"wait"`
	Mode  string             `yaml:"mode" oneof:"fast careful"`
	Quiet *bool              `yaml:"quiet"`
	Args  []string           `yaml:"args"`
	Share map[string]float64 `yaml:"share"`
}

const clean = "name: é\ncount: 3\nwait: 2s\nmode: fast\nquiet: true\nargs: [1.10, b]\nshare: {a: 0.5}\n"

func decode(text string) (s settings, err error) {
	root, err := yamlfile.Parse("f.yaml", []byte(text))
	if err == nil {
		err = root.Decode(&s)
	}
	return s, err
}

func utf16(order unicode.Endianness) string {
	text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
	return text
}

func aliasBomb() string {
	text := "x-0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

var _ = DescribeTable("A file reads the same",
	func(text string) {
		Expect(decode(text)).To(Equal(settings{
			Name: "é", Count: 3, Wait: 2 * time.Second, Mode: "fast", Quiet: new(true), Args: []string{"1.10", "b"}, Share: map[string]float64{"a": 0.5},
		}))
	},
	Entry("when clean", clean),
	Entry("with a BOM", "\ufeff"+clean),
	Entry("in UTF-16", utf16(unicode.LittleEndian)),
	Entry("in big-endian UTF-16", utf16(unicode.BigEndian)),
	Entry("with CRLF", strings.ReplaceAll(clean, "\n", "\r\n")),
	Entry("with comments and markers", "# about\n---\n"+strings.ReplaceAll(clean, "\n", " # why\n")+"---\n"),
	Entry("with quoted numbers", strings.NewReplacer("3", `"3"`, "0.5", "'0.5'", "true", `"true"`).Replace(clean)),
	Entry("with anchors and merge keys", "x-a: &a {count: 3, mode: careful}\nx-b: &b {count: 4}\n<<: [*a, *b]\n"+strings.Replace(clean, "count: 3\n", "", 1)),
)

var _ = DescribeTable("A mistake is named with its line",
	func(text, message string) {
		_, err := decode(text)
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
	Entry("an unknown key", "count: 1\nnane: a", `f.yaml:2: unknown key "nane" (did you mean "name"?): use one of args, count,`),
	Entry("an unknown value", "name: a\nmode: carefol", `f.yaml:2: unknown mode "carefol" (did you mean "careful"?)`),
	Entry("a missing key", "count: 1", `f.yaml:1: the key "name" is missing`),
	Entry("a duplicate key", clean+"count: 4", `f.yaml:8: the key "count" is already set on line 2`),
	Entry("a second document", clean+"---\nname: b", "f.yaml:8: a second document"),
	Entry("an empty file", "# nothing", "f.yaml:1: the file is empty"),
	Entry("bad syntax", "name: a\nargs: b: c", "f.yaml:2: not valid YAML"),
	Entry("a tab", "share:\n\ta: 1", "indent with spaces"),
	Entry("a no-break space for an indent", "share:\n\u00a0\u00a0a: 1", "line 2 has the invisible character U+00A0 NO-BREAK SPACE"),
	Entry("a no-break space after a colon", "name: a\ncount:\u00a01\nmode: careful", "line 2 has the invisible character U+00A0 NO-BREAK SPACE"),
	Entry("a zero-width space in a value", "name: a # a\u00a0note\nmode: careful\u200b", "line 2 has the invisible character U+200B ZERO WIDTH SPACE"),
	Entry("a control character", "name: a\n# \x1b[0m", "line 2 has the invisible character U+001B, a control character"),
	Entry("a fraction", "count: 1.5", `f.yaml:1: count must be a whole number within range, not "1.5"`),
	Entry("a duration with no unit", "wait: 5", "f.yaml:1: wait must be a duration with a unit"),
	Entry("a NaN", "share: {a: NaN}", "f.yaml:1: a must be a finite number"),
	Entry("a scalar for a list", "args: a", `f.yaml:1: args must be a list, not "a"`),
	Entry("a template without quotes", "name: {{.Bin}}", "put a value that starts with { in quotes"),
	Entry("a tag", "name: !ready a", "f.yaml:1: the tag !ready"),
	Entry("a large file", strings.Repeat("#", yamlfile.MaxBytes+1), "over the limit of 512 KiB"),
	Entry("deep nesting", "args: "+strings.Repeat("[", 100)+strings.Repeat("]", 100), "f.yaml:1: nesting is over the limit"),
	Entry("an alias to itself", "args: &a [*a]", "f.yaml:1: nesting is over the limit"),
	Entry("aliases that multiply", aliasBomb(), "with its aliases expanded"),
	Entry("aliases of a long text", "name: &a "+strings.Repeat("x", 100_000)+"\nargs: ["+strings.Repeat("*a, ", 50)+"]", "with its aliases expanded"),
)

func FuzzDecode(f *testing.F) {
	f.Add(clean)
	f.Add("x-a: &a {name: b}\n<<: *a")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decode(text); err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
