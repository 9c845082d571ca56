package secret_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/internal/secret"
)

func object(text string) (o map[string]any) {
	GinkgoHelper()
	Expect(yaml.Unmarshal([]byte(text), &o)).To(Succeed())
	return o
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func star(secret.Copy) string { return "*" }

func hidden(s *secret.Set, text string) any {
	rewritten, _ := secret.Rewrite("", object(text), func(_, text string) string { return s.Replace(text, star) })
	return rewritten
}

const aSecret = "apiVersion: v1\nkind: Secret\n"

var _ = Describe("A set of secrets", func() {
	var s *secret.Set
	BeforeEach(func() {
		s = &secret.Set{Public: &secret.Public{}}
		s.Public.Add(`const kind = "rabbitmq" // user: postgres, at svc.cluster.local`)
	})

	DescribeTable("finds the password in an object, and leaves the rest", func(text string) {
		s.AddGiven(object(text))
		Expect(hidden(s, text)).To(Equal(object(regexp.MustCompile(`ZZ\w+`).ReplaceAllString(text, "*"))))
	},
		Entry(nil, `spec: {adminPassword: "ZZone", user: shopkeeper, secretName: shop-login}`),
		Entry(nil, `spec: {url: "postgres://shop:ZZone@db/shop", dsn: "shop:ZZtwo@tcp(db)/shop"}`),
		Entry(nil, `spec: {password: {value: "ZZone"}, passwords: {alice: "ZZtwo"}, tokens: ["ZZthree"]}`),
		Entry(nil, `env: [{name: DB_PASS, value: "ZZone"}, {name: TOKEN, valueFrom: {secretKeyRef: {name: login, key: entry}}}]`),
		Entry(nil, `env: [{name: URL, value: "db://me:$(DB_PASS)@db"}, {name: TOKEN, value: $(OTHER)}]`),
		Entry(nil, `args: [--api-key, "ZZone", "--dsn=db://me:ZZtwo@db/x", "--token=ZZthree", --mode, fast]`),
		Entry(nil, `{command: [run, --token], args: ["ZZone", --verbose, --mode=fast, serve]}`),
		Entry(nil, `command: [sh, -c, "run --password ZZone --verbose"]`),
		Entry(nil, `data: {a.yaml: "user: bobby\npassword: ZZone\n", b.conf: "port 1\nrequirepass ZZtwo", c.xml: "<password>ZZthree</password>"}`),
		Entry(nil, `spec: {password: "ZZone", url: "https://api/x?key=app", image: "app:v1"}`),
		Entry(nil, `spec: {password: "ZZa", url: "db://me:ZZb@db", key: v1, image: "app:v1"}`),
		Entry(nil, `header: "Bearer ZZone"`),
		Entry(nil, `note: '{"env":[{"name":"DB_PASS","value":"ZZone"}]}'`),
		Entry(nil, `spec: {password: "ZZone", copy: "is ZZone"}`),
		Entry(nil, `spec: {password: postgres, url: "db://postgres:postgres@db", tolerations: [{key: dedicated, operator: Exists}]}`),
		Entry(nil, aSecret+`stringData: {licence: "ZZone", userName: "ZZtwo", type: rabbitmq, port: "5432"}`),
	)

	It("replaces no name, label, key or path", func() {
		s.AddGiven(object(aSecret + "stringData: {database: inventory}"))
		const kept = `{name: inventory, serviceName: inventory-0, mountPath: /etc/inventory, type: inventory, labels: {app: inventory},
  selector: {app: inventory}, items: [{key: inventory, path: inventory.conf}], inventory: `
		Expect(hidden(s, kept+"inventory}")).To(Equal(object(kept + `"*"}`)))
	})

	It("finds a value as a logger, a URL or a Secret encodes it, and a short one only as a word", func() {
		s.Add(`a&b "c"`, "")
		s.Add("pony", "")
		Expect(s.Replace(`a&b \"c\", a\u0026b \"c\", a%26b+%22c%22, `+base64.StdEncoding.EncodeToString([]byte(`a&b "c"`))+`, pony\npony ponytail`, star)).To(
			Equal(`*, *, *, *, *\n* ponytail`))
	})

	DescribeTable("finds a value in another form", func(value, text, want string) {
		s.Add(value, "")
		Expect(s.Replace(text, star)).To(Equal(want))
	},
		Entry("in basic authentication", "ZZ-sesame", "Basic "+inBase64("user:ZZ-sesame")+".", "Basic *."),
		Entry("short, in base64", "pony", "auth="+inBase64("you:pony"), "auth=*"),
		Entry("in base64 twice", "ZZ-sesame", inBase64(`{"auth":"`+inBase64("u:ZZ-sesame")+`"}`), "*"),
		Entry("in base64 after an escape", "ZZ-sesame", `a\n`+inBase64("x:ZZ-sesame"), `a\*`),
		Entry("in base64 for a URL", "ZZ???>>>", base64.RawURLEncoding.EncodeToString([]byte("x:ZZ???>>>")), "*"),
		Entry("in a URL's user and path", "ZZ p@ss;1", "db://me:ZZ%20p%40ss;1@db/ZZ%20p@ss%3B1", "db://me:*@db/*"),
		Entry("that a URL had escaped", "ZZp%40ss", "password ZZp@ss", "password *"),
		Entry("short, after an escape", "pony", `me%3Apony%40db a\u0026pony`, `me%3A*%40db a\u0026*`),
		Entry("in JSON within JSON", `ZZ"a&b`, `ZZ\\\"a\\u0026b`, "*"),
		Entry("in XML", "ZZ<a&b", "<p>ZZ&lt;a&amp;b</p>", "<p>*</p>"),
		Entry("as %x and %v print bytes", "pony", "706f6e79 map[a:[112 111 110 121]]", "* map[a:[*]]"),
		Entry("as an indented key", "-----BEGIN KEY-----\nZZ0123456789abcdef\nZZfedcba9876543210\n-----END KEY-----",
			"key: |\n  ZZ0123456789abcdef\n  ZZfedcba9876543210", "key: |\n  *\n  *"),
		Entry("as a key within JSON", `{"key":"-----BEGIN KEY-----\nZZ0123456789abcdef\n-----END KEY-----"}`, "got\nZZ0123456789abcdef", "got\n*"),
		Entry("but no word beside a key", "-----BEGIN KEY-----\nZZ0123456789abcdef\n-----END KEY-----\ninsecureSkipVerify: true", "insecureSkipVerify", "insecureSkipVerify"),
		Entry("of three letters, where a value stands", "zq7", `pw=zq7 me:zq7@db "zq7" a zq7 zq71`, `pw=* me:*@db "*" a zq7 zq71`),
		Entry("but no other base64", "ZZ-sesame", inBase64("user:other")+" IfNotPresent", inBase64("user:other")+" IfNotPresent"),
	)

	It("finds a long value in base64 behind a short one", func() {
		s.Add("pony", "")
		s.Add("ZZ-sesame", "")
		Expect(s.Replace("/v1/auth/"+inBase64("pony:ZZ-sesame"), star)).NotTo(ContainSubstring(inBase64("pony:ZZ-sesame")[8:]))
	})

	It("puts a stand-in into base64 that still decodes", func() {
		s.Add("ZZsesame", "")
		var standIns secret.StandIns
		replaced := s.Replace(inBase64("db://me:ZZsesame@db"), func(c secret.Copy) string { return c.Encode(standIns.For(c.Value)) })
		Expect(base64.StdEncoding.DecodeString(replaced)).To(MatchRegexp(`^db://\w\w:%s@\w\w$`, standIns.For("ZZsesame")))
	})

	It("takes from a Secret that the subject wrote only what is not made of known words", func() {
		s.AddName("shop")
		s.AddGiven(object("spec: {database: inventory}"))
		s.AddWritten(object(aSecret + `stringData: {type: rabbitmq, host: "shop.svc.cluster.local:5432", db: inventory, seed: qwzrtplkx, password: shop-shop}`))
		Expect(s.Replace("rabbitmq shop.svc.cluster.local:5432 inventory qwzrtplkx shop-shop", star)).To(Equal("rabbitmq shop.svc.cluster.local:5432 inventory * *"))
	})
})

var _ = It("What is public is the source and what git tracks, as whole words", func(ctx context.Context) {
	root := GinkgoT().TempDir()
	write := func(name, text string) {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)).To(Succeed())
	}
	write(".gitignore", "ignored.*")
	write("config/a.yaml", "a: tracked-word\nb: aHVudGVyMg==\nc: |\n  first line\n  second line\nd: pw-${revision}\ne: correct, and horse")
	write("vendor/a.go", "vendored")
	Expect(exec.Command("git", "init", root).Run()).To(Succeed())
	Expect(exec.Command("git", "-C", root, "add", ".").Run()).To(Succeed())
	write("cmd/new.go", `const kind = "rabbitmq"`)
	write("ignored.go", "overlooked")
	write("local.yaml", "untracked")

	var public secret.Public
	public.AddTracked(ctx, filepath.Join(root, "cmd"))
	public.AddSource(ctx, root)
	for _, value := range []string{"tracked-word", "hunter2", "first line\nsecond line\n", "pw-12", "rabbitmq"} {
		Expect(public.Has(value)).To(BeTrue(), value)
	}
	for _, value := range []string{"rabbit", "rabbitmq1", "correct horse", "first line\nuntracked", "vendored", "overlooked"} {
		Expect(public.Has(value)).To(BeFalse(), value)
	}
})

var _ = Describe("A stand-in", func() {
	It("has its value's shape, and equals another only if their values are equal", func() {
		shape := func(text string) string {
			for class, sign := range map[string]string{"[a-z]": "a", "[A-Z]": "A", "[0-9]": "0"} {
				text = regexp.MustCompile(class).ReplaceAllString(text, sign)
			}
			return text
		}
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g, values := NewWithT(t), map[string]string{}
			var standIns secret.StandIns
			for _, value := range rapid.SliceOf(rapid.StringMatching(`[abxyzAZ019@-]{1,5}`)).Draw(t, "values") {
				standIn := standIns.For(value)
				g.Expect(shape(standIn)).To(Equal(shape(value)))
				g.Expect(standIns.For(value)).To(Equal(standIn))
				g.Expect(values[standIn]).To(BeElementOf("", value))
				values[standIn] = value
			}
		})
	})

	It("says nothing of the letters", func() {
		Expect((&secret.StandIns{}).For("Hunter-two")).To(Equal((&secret.StandIns{}).For("Walrus-six")))
	})

	It("still parses", func() {
		var standIns secret.StandIns
		config := standIns.For(`{"auths": {"r.test": {"password": "ZZone\n", "port": 5000, "tls": true}}}`)
		Expect(json.Valid([]byte(config))).To(BeTrue())
		Expect(config).To(MatchRegexp(`^{"auths": {"r.test": {"password": "[^Z]{5}\\n", "port": 1111, "tls": true}}}$`))
		Expect(standIns.For("https://hooks.test/ZZone")).To(And(HavePrefix("https://"), HaveSuffix(strings.TrimSuffix(standIns.For("ZZone-7"), "-7"))))
		Expect(standIns.For("00c0ffee99beef")).To(MatchRegexp(`^[0-9a-f]{14}$`))
	})
})
