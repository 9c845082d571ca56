package symptom_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
)

func TestSymptom(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "symptom")
}

var _ = DescribeTable("Missing", func(log, want string) {
	sentence := symptom.Missing([]byte("starting\n"+log+"\nmain.main()\n"), []string{"LOG_LEVEL=1"})
	if want == "" {
		Expect(sentence).To(BeEmpty())
	}
	Expect(sentence).To(And(ContainSubstring(want), Not(ContainSubstring("%!"))))
},
	Entry(nil, "open /var/run/secrets/kubernetes.io/serviceaccount/namespace: no such file or directory", "serviceaccount/namespace, which only a Pod has"),
	Entry(nil, "open /var/run/secrets/kubernetes.io/serviceaccount/ca.crt: no such file or directory", "serviceaccount/ca.crt"),
	Entry(nil, "WATCH_NAMESPACE must be set\n"+`{"msg":"failed to get operator namespace","error":"file does not exist"}`, "serviceaccount/namespace"),
	Entry(nil, "unable to find operator namespace", "{{.Namespace}}"),
	Entry(nil, "not running in-cluster, please specify LeaderElectionNamespace", "leader election"),
	Entry(nil, "unable to load in-cluster configuration, KUBERNETES_SERVICE_HOST must be defined", "{{.Kubeconfig}}"),
	Entry(nil, "LOG_LEVEL is 1, and APP_IMAGE must be set", "the variable APP_IMAGE"),
	Entry(nil, `required environment variable \"REGION\" is empty`, "the variable REGION"),
	Entry(nil, "open /certs/tls.crt: no such file or directory", "no certificate in /certs"),
	Entry(nil, "open /etc/manager.yaml: no such file or directory", "the file /etc/manager.yaml"),
	Entry(nil, `no matches for kind \"Issuer\" in version \"certs.example.test/v1\"`, "does not serve Issuer in certs.example.test/v1"),
	Entry(nil, "flag provided but not defined: -metrics-addr\nUsage:\n  -v int", "no flag -metrics-addr"),
	Entry(nil, `secrets "serving-cert" not found`, "the secret serving-cert"),
	Entry(nil, "ERROR something is missing", ""),
	Entry(nil, "LOG_LEVEL is empty", ""),
)

var _ = DescribeTable("Crashes", func(t result.Trial, log string, want ...result.Crash) {
	Expect(symptom.Crashes(t, []byte(log), "")).To(HaveExactElements(want))
},
	Entry("has a panic that ended the process", result.Trial{Exits: []result.Exit{{}}}, "Observed a panic: a\npanic: a", result.Crash{Message: "panic: a"}),
	Entry("has an exit, and a panic before it", result.Trial{Exits: []result.Exit{{Status: "exit status 1"}}}, "Observed a panic: a",
		result.Crash{Message: "exit status 1", Exited: true}, result.Crash{Message: "panic: a", Recovered: true}),
	Entry("lacks a panic that came as the subject was stopped", result.Trial{}, "panic: b"),
	Entry("does not let that hide an earlier one", result.Trial{}, "Observed a panic: a\npanic: b", result.Crash{Message: "panic: a", Recovered: true}),
)

var _ = It("quotes a log's commonest errors, and not a stray one", func() {
	log := strings.Repeat(`{"error": "widget \"w1\" is not ready"} error="no secret s2" error="no secret s3"`+"\n", 3) + `err="once"`
	Expect(symptom.CommonErrors([]byte(log), 3)).To(Equal([]string{"no secret s2", `widget "w1" is not ready`}))
})
