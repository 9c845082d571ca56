package trial

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
)

var _ = Describe("redaction", func() {
	var r redactor
	BeforeEach(func() {
		r = redactor{history.NewSecrets(nil)}
		r.add(map[string]string{"": "none", "1": "$N", "error": "$LEVEL", "hunter-two": "$A", "hunter-two-more": "$B", `say "friend"`: "$C"})
	})

	It("replaces values in a log, whole and as a logger escapes them", func() {
		Expect(string(r.log([]byte(`1 error hunter-two-more hunter-two "say \"friend\""`)))).To(Equal(`1 [$LEVEL] [$B] [$A] "[$C]"`))
	})

	It("replaces the short password of any Secret in a log, but not its other short values", func() {
		r.AddWritten(history.Object{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"password": "s3same", "port": "5432", "vhost": "default"}})
		Expect(string(r.log([]byte("s3same 5432 default")))).To(Equal("[secret] 5432 default"))
	})

	It("replaces every short value of the subject's own Secret in a log, unless it is a number or a switch", func() {
		r.AddGiven(history.Object{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"seal": "s3same7\n", "port": "5432", "tls": "true"}})
		Expect(string(r.log([]byte("s3same7 5432 true")))).To(Equal("[secret] 5432 true"))
	})

	It("replaces a number in the subject's own Secret if its key is named like a secret", func() {
		r.AddGiven(history.Object{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"pin": "4711", "port": "5432"}})
		Expect(string(r.log([]byte("4711 5432")))).To(Equal("[secret] 5432"))
	})

	It("replaces values in a message, but not its ordinary words", func() {
		Expect(r.message("error reading /metrics?token=hunter-two")).To(Equal("error reading /metrics?token=[$A]"))
	})

	It("leaves the labels alone that name a metric", func() {
		const named = `controller_runtime_reconcile_total{controller="hunter-two"} 1` + "\n" + `workqueue_depth{name="hunter-two"} 0` + "\n"
		Expect(string(r.labels([]byte(named + `logins{name="hunter-two"} 1`)))).To(Equal(named + `logins{name="[$A]"} 1`))
	})

	It("leaves a scrape's names, numbers and common words alone", func() {
		Expect(string(r.labels([]byte(`errors{result="error",url="db://hunter-two@x"} 1`)))).To(Equal(`errors{result="error",url="db://[$A]@x"} 1`))
	})
})
