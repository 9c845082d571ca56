package plane

import (
	"strings"

	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
)

// unusedAdmission are default plugins that need controllers or objects that are absent here.
var unusedAdmission = []string{
	"TaintNodesByCondition", "DefaultTolerationSeconds", "RuntimeClass", "LimitRanger", "ResourceQuota", "StorageObjectInUseProtection",
}

func configureAPIServer(args *crenvtest.Arguments, o Options, egressFile string) {
	args.Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").               // Endpoints may not hold a loopback address
		Set("kubelet-preferred-address-types", "ExternalDNS"). // no Node has one, so exec and logs fail without a dial
		Set("service-cluster-ip-range", o.Services.String()).
		Set("egress-selector-config-file", egressFile).
		Set("disable-admission-plugins", strings.Join(unusedAdmission, ",")).
		Set("enable-priority-and-fairness", "false").
		Set("max-requests-inflight", "0").
		Set("max-mutating-requests-inflight", "0").
		Set("http2-max-streams-per-connection", "1000").
		Set("etcd-count-metric-poll-period", "0").
		Set("etcd-db-metric-poll-interval", "0").
		Set("profiling", "false")
	if o.Bare {
		args.Append("disable-admission-plugins", "ServiceAccount")
	}
	for name, value := range o.APIServerFlags {
		args.Set(name, value)
	}
}

func controllerManagerArgs(kubeconfig, serverCA, tokenKey string, bindsVolumes bool) []string {
	controllers := "deployment,replicaset,statefulset,daemonset,job,ttl-after-finished,serviceaccount,serviceaccount-token,garbagecollector,namespace"
	if bindsVolumes {
		controllers += ",persistentvolume-binder"
	}
	return []string{
		"--kubeconfig=" + kubeconfig,
		"--controllers=" + controllers,
		"--root-ca-file=" + serverCA,
		"--service-account-private-key-file=" + tokenKey,
		"--leader-elect=false",
		"--secure-port=0", // it serves nothing
		"--bind-address=127.0.0.1",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	}
}
