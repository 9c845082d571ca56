package bench

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("A subject's grants are the resources of the roles that it is bound to, but for leader election", func() {
	dir := GinkgoT().TempDir()
	write(dir, "install.yaml", `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: manager},
 rules: [{apiGroups: [apps], resources: [deployments, deployments/status]}, {apiGroups: [""], resources: [secrets]}, {apiGroups: [batch], resources: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: election}, rules: [{apiGroups: ["", coordination.k8s.io], resources: [configmaps, leases]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: editor}, rules: [{apiGroups: [""], resources: [pods]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: manager}, roleRef: {kind: ClusterRole, name: manager}, subjects: [{kind: ServiceAccount, name: op}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: election}, roleRef: {kind: Role, name: election}, subjects: [{kind: ServiceAccount, name: op}]}
`)
	s, err := LoadSubject(write(dir, "op.yaml", "run: [operator]\nserviceAccount: op\ndeploy: [install.yaml]"))
	Expect(err).NotTo(HaveOccurred())
	Expect(s.grants()).To(Equal([]string{"deployments.apps", "secrets"}))
})
