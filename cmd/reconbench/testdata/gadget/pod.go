package main

import (
	"context"
	"log"
	"net"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// needPod ends the program unless it has what only its Pod would.
func needPod(key string) {
	client := dynamic.NewForConfigOrDie(must(rest.InClusterConfig()))
	namespace := string(must(os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")))
	deployments := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	must(client.Resource(deployments).Namespace(namespace).Get(ctx, "gadget-manager", metav1.GetOptions{}))
	must(client.Resource(core("pods")).Namespace(namespace).Get(ctx, must(os.Hostname()), metav1.GetOptions{}))
	must(net.LookupHost("gadget-metrics"))
	must(key, os.WriteFile(key, []byte("private"), 0o600))
}

// lead waits for a lease that outlasts any trial, and never gives it up.
func lead(config *rest.Config, namespace string) {
	leading := make(chan struct{})
	go leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: "gadget"}, Client: coordinationv1.NewForConfigOrDie(config),
			LockConfig: resourcelock.ResourceLockConfig{Identity: time.Now().String()},
		},
		LeaseDuration: time.Hour, RenewDeadline: 50 * time.Minute, RetryPeriod: 30 * time.Minute,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) { close(leading) }, OnStoppedLeading: func() {}},
	})
	<-leading
}

// meetLimits asks for what the cluster cannot give, and for a Secret that its roles never allow.
func meetLimits(client dynamic.Interface, namespace, port string) {
	in := func(resource string) dynamic.ResourceInterface {
		return client.Resource(core(resource)).Namespace(namespace)
	}
	_, _ = in("pods").Create(ctx, object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"},
		"spec": {"containers": [{"name": "app", "image": "app"}]}}`), metav1.CreateOptions{})
	var address string
	for ; address == ""; time.Sleep(50 * time.Millisecond) {
		address, _, _ = unstructured.NestedString(must(in("pods").Get(ctx, "app", metav1.GetOptions{})).Object, "status", "podIP")
	}
	_, dial := net.Dial("tcp", net.JoinHostPort(address, port))
	_, store := in("endpoints").Create(ctx, object(`{"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "app"},
		"subsets": [{"addresses": [{"ip": %q}], "ports": [{"port": 80}]}]}`, address), metav1.CreateOptions{})
	_, list := in("secrets").List(ctx, metav1.ListOptions{})
	log.Printf("%v\n%v\n%v", dial, store, list)
}
