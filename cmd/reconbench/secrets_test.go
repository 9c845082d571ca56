package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

var _ = It("hides what is secret and nothing else, in any shell, and resumes once it is given the secret again", func() {
	GinkgoT().Setenv("DISABLE_HTTP2", "1")
	GinkgoT().Setenv("GODEBUG", "http2client=0,http2server=0")
	dir := GinkgoT().TempDir()
	greeter, err := filepath.Abs(filepath.Join(repositoryRoot, "examples/greeter"))
	Expect(err).NotTo(HaveOccurred())
	writeFile(dir+"/login.yaml", `{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "login", "uid": "a", "resourceVersion": "7"},
		"stringData": {"pin": "s3same", "controller": "greeting"}}]}`)
	writeFile(dir+"/workload.yaml", "format: 1\nextends: "+greeter+"/.reconbench/workload.yaml\nparams: {token: ''}\nlinger: 0s\nphases: [{name: idle, steps: [{wait: 1ms}]}]")
	writeFile(dir+"/subject.yaml", `
build: [go, build, -C, "`+greeter+`", -o, "{{.Bin}}", ./cmd]
run: [sh, -c, 'echo "{\"webhooks\":$ENABLE_WEBHOOKS,\"pod\":\"$POD_NAME\"} $LICENCE $2 s3same from-the-shell"; exec "$0" "$1"',
  "{{.Bin}}", "--metrics-bind-address={{.MetricsAddr}}", --api-key=open-the-door]
env: {ENABLE_WEBHOOKS: "false", POD_NAME: executor, LICENCE: plain words}
secrets: [LICENCE]
manifests: [login.yaml]
`)
	o := quick(dir + "/subject.yaml --set token=from-the-shell")
	Expect(o.medians("reconciles/greeting", "idle")).To(Equal([]float64{0}))
	trial := filepath.Join(o.folder.Dir, o.folder.Trials[0].Dir)
	Expect(readFile(trial + "/subject.log")).To(HavePrefix(`{"webhooks":false,"pod":"executor"} [$LICENCE] --api-key=[--api-key] [secret] [token]`))
	for path, content := range (operator{root: o.folder.Dir}).files() {
		Expect(content).NotTo(MatchRegexp("from-the-shell|open-the-door|s3same|plain words"), path)
	}

	Expect(os.Truncate(trial+"/timeline.json", 1)).To(Succeed())
	refused := start("", "run", "--resume", o.folder.Dir)
	Eventually(refused).Should(gexec.Exit(exitUsage))
	Expect(refused.Err).To(gbytes.Say("add --set token=VALUE"))
	succeed("run", "--resume", o.folder.Dir, "--set", "token=from-the-shell")
	Expect(open(o.folder.Dir).folder).To(And(HaveField("Trials", HaveLen(1)), HaveField("SetAside", BeEmpty())))
})
