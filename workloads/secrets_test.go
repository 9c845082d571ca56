package workloads_test

import (
	"encoding/base64"
	"os"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/secret"
)

var _ = Describe("A plan with stand-ins", func() {
	encoded := base64.StdEncoding.EncodeToString([]byte("ZZencoded"))
	text := `format: 1
params: {userName: ""}
objects:
  login:
    vars: {stem: ZZvariable}
    template:
      apiVersion: v1
      kind: Secret
      metadata: {name: login}
      stringData: {password: "ZZrotated-${revision}", user: "${params.userName}", seal: "${vars.stem}/x", type: rabbitmq}
      data: {licence: ` + encoded + `}
    mutations:
      unused: {patch: [{op: add, path: /stringData/other, value: ZZunused}]}
  app:
    template:
      apiVersion: example.test/v1
      kind: App
      spec: {secretName: login, size: 9007199254740993, home: "${ns}", url: "db://me:ZZrotated-0@db/x", adminPassword: 'ZZ"inline'}
    children: {pod: {apiVersion: v1, kind: Pod, rules: {it has the password: "child.spec.password == 'ZZrotated-0'"}}}
    mutations:
      tamper: {child: pod, patch: {spec: {token: ZZlive}}}
phases:
- {name: a, steps: [{create: login}, {create: app}, {update: login}, {update: app, mutation: tamper}]}`

	It("holds no secret value, and keeps which are equal and which change", func() {
		var public secret.Public
		public.Add("rabbitmq")
		p, err := mustPlan(write(text), map[string]string{"userName": "ZZparameter"}).WithStandIns(&public)
		Expect(err).NotTo(HaveOccurred())
		path, _ := saved(p)
		file, err := os.ReadFile(path)
		Expect(err).NotTo(HaveOccurred())
		Expect(string(file)).NotTo(Or(ContainSubstring("ZZ"), ContainSubstring(encoded)))

		entries := p.Script()[0].Entries
		stem := regexp.MustCompile(`"password":"(\w{9})-0"`).FindStringSubmatch(entries[0].Op.Body)[1]
		Expect(entries[0].Op.Body).To(And(ContainSubstring(`"type":"rabbitmq"`), ContainSubstring(`"user":"`+p.Params["userName"]+`"`)))
		Expect(entries[1].Op.Body).To(ContainSubstring(`"home":"${ns}","secretName":"login","size":9007199254740993,"url":"db://me:` + stem + `-0@db/x"`))
		Expect(entries[2].Op.Body).To(ContainSubstring(`"password":"` + stem + `-1"`))
		Expect(string(file)).To(ContainSubstring(stem + "-0'"))
		Expect(p.SecretParams).To(ConsistOf("userName"))
	})

	It("is the plan itself if its values are public", func() {
		var public secret.Public
		public.Add(text + ` ZZvariable/x`)
		p := mustPlan(write(text), nil)
		Expect(p.WithStandIns(&public)).To(BeIdenticalTo(p))
	})
})
