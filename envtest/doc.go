// Package envtest provides a cluster to test against.
//
// [FindBinaries] locates or installs kube-apiserver and etcd. [Start] runs them on loopback
// through controller-runtime's envtest, and adds what a bare apiserver lacks: Deployments that
// roll out, Pods that turn ready and a garbage collector. A [Tap] stands between a program and the
// apiserver, where it counts requests and injects faults. A [Series] keeps one control plane for many
// clusters, and [LoadExisting] gives a cluster that somebody else runs in place of a new one.
package envtest
