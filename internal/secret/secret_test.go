package secret_test

import (
	"flag"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/secret"
)

func TestSecret(t *testing.T) {
	// The properties repeat from run to run, unless -rapid.seed gives another seed.
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		NewWithT(t).Expect(seed.Set("1")).To(Succeed())
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "secret")
}

var _ = DescribeTable("A setting is secret as a whole",
	func(name string) { Expect(secret.In(name, "hunter2")).To(HaveExactElements("hunter2")) },
	Entry(nil, "PASSWORD"), Entry(nil, "PGPASSWORD"), Entry(nil, "DB_PASS"), Entry(nil, "DBPASS"), Entry(nil, "MYSQL_PWD"), Entry(nil, "ADMIN_PW"),
	Entry(nil, "AWS_SECRET_ACCESS_KEY"), Entry(nil, "--api-key"), Entry(nil, "apiKey"), Entry(nil, "token"), Entry(nil, "REDISCLI_AUTH"), Entry(nil, "DB_PASSWORD_2"),
)

var _ = DescribeTable("A value holds a secret",
	func(name, value, want string) {
		Expect(secret.In(name, value)).To(And(ContainElement(value), ContainElement(want), HaveEach(BeElementOf(value, want))))
	},
	Entry(nil, "DATABASE_URL", "postgres://app:hunter2@db.example.test/app", "hunter2"),
	Entry(nil, "CACHE", "redis://:p@ss@cache.example.test:6379", "p@ss"),
	Entry(nil, "DB", "app:hunter2@tcp(db:3306)/app", "hunter2"),
	Entry(nil, "DB", "host=db user=app password='two words'", "two words"),
	Entry(nil, "DB", "Server=db;Pwd=hunter2;", "hunter2"),
	Entry(nil, "HOOK", "https://example.test/notify?token=abc123&to=me", "abc123"),
	Entry(nil, "CONFIG", `{"user":"app","password":"hunter2"}`, "hunter2"),
	Entry(nil, "CONFIG", `{"db":"host=db password=hunter2"}`, "hunter2"),
	Entry(nil, "CONFIG", "hook: https://example.test/n?token=abc123", "abc123"),
	Entry(nil, "REPO", "https://0123456789abcdef@example.test/o/r", "0123456789abcdef"),
	Entry(nil, "JWT", "aaaa.bbbb.cccc", "aaaa.bbbb.cccc"),
	Entry(nil, "LICENSE", "x7Kq2LmP9zRt4w", "x7Kq2LmP9zRt4w"),
	Entry(nil, "PASSWORD", "123456", "123456"),
)

var _ = DescribeTable("An ordinary setting is no secret",
	func(name, value string) { Expect(secret.In(name, value)).To(BeEmpty()) },
	Entry(nil, "POD_NAME", "executor"), Entry(nil, "OPERATOR_NAME", "greeting"), Entry(nil, "ENABLE_WEBHOOKS", "false"), Entry(nil, "ENABLE_AUTH", "true"),
	Entry(nil, "SECRET_NAME", "webhook-cert"), Entry(nil, "TOKEN_TTL", "3600"), Entry(nil, "--metrics-cert-key", "tls.key"), Entry(nil, "LABEL_KEY", "example.test/shard"),
	Entry(nil, "TLS_KEY", "/etc/tls/tls.key"), Entry(nil, "IMAGE", "memcached:1.6@sha256:0123abcd"), Entry(nil, "API", "https://example.test:8443/a@b"),
	Entry(nil, "TOKEN_EXPIRY_SECONDS", "3600"), Entry(nil, "AUTH_PORT", "8443"), Entry(nil, "MAX_TOKENS", "4096"), Entry(nil, "--token-bucket-burst", "1000"),
	Entry(nil, "SECRET_STORE", "kubernetes"), Entry(nil, "IMAGE_PULL_SECRET", "regcred"), Entry(nil, "REPO", "ssh://git@example.test/o/r"),
	Entry(nil, "FEATURE_GATES", "JobsV2=true,SecretSync=false"),
)
