// Gadget is an operator for the specs, with a switch for each way in which real ones need their cluster.
// It keeps a ConfigMap for each Gadget, and has a conversion and an admission webhook.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

var (
	config  = flag.String("config", "", "a file that holds the address of the webhooks")
	certDir = flag.String("cert-dir", "", "the folder of the webhooks' certificate")
	rotate  = flag.String("rotate", "", "a Secret in which to replace the certificate, as cert-controller does")
	limits  = flag.Bool("limits", false, "reach into a Pod, and write endpoints")

	gadgets    = schema.GroupVersionResource{Group: "reconbench.test", Version: "v1", Resource: "gadgets"}
	configMaps = core("configmaps")
	ctx        = context.Background()
)

func core(resource string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Version: "v1", Resource: resource}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func object(format string, args ...any) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	return must(o, o.UnmarshalJSON(fmt.Appendf(nil, format, args...)))
}

func main() {
	flag.Parse()
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	namespace, _, err := kubeconfig.Namespace()
	rest := must(kubeconfig.ClientConfig())
	rest.QPS = -1
	client := dynamic.NewForConfigOrDie(must(rest, err))
	must(client.Resource(configMaps).Namespace(namespace).Get(ctx, "gadget-settings", metav1.GetOptions{}))
	if *rotate != "" {
		rotateCertificate(client, namespace)
	}
	if token := os.Getenv("SCRAPE_TOKEN"); token != "" { // as a metrics server does for each scrape
		reviews := schema.GroupVersionResource{Group: "authentication.k8s.io", Version: "v1", Resource: "tokenreviews"}
		review := object(`{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": %q}}`, token)
		must(client.Resource(reviews).Create(ctx, review, metav1.CreateOptions{}))
	}
	go serveWebhooks(strings.TrimSpace(string(must(os.ReadFile(*config)))))
	if *limits {
		meetLimits(client, namespace)
	}
	for ; ; time.Sleep(50 * time.Millisecond) {
		for event := range must(client.Resource(gadgets).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})).ResultChan() {
			if event.Type == watch.Added || event.Type == watch.Modified {
				reconcile(client, event.Object.(*unstructured.Unstructured))
			}
		}
	}
}

func reconcile(client dynamic.Interface, gadget *unstructured.Unstructured) {
	size, _, _ := unstructured.NestedInt64(gadget.Object, "spec", "size")
	child := object(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q}, "data": {"size": "%d"}}`, gadget.GetName(), size)
	child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(gadget, gadget.GroupVersionKind())})
	if _, err := client.Resource(configMaps).Namespace(gadget.GetNamespace()).Apply(ctx, child.GetName(), child, metav1.ApplyOptions{FieldManager: "gadget"}); err != nil {
		log.Print(err)
	}
}

// meetLimits asks for what the cluster cannot give, and for a Secret that its roles never allow.
func meetLimits(client dynamic.Interface, namespace string) {
	in := func(resource string) dynamic.ResourceInterface {
		return client.Resource(core(resource)).Namespace(namespace)
	}
	_, exec := in("pods").Get(ctx, "app", metav1.GetOptions{}, "exec")
	_, store := in("endpoints").Create(ctx, object(`{"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "app"},
		"subsets": [{"addresses": [{"ip": "127.64.0.1"}], "ports": [{"port": 80}]}]}`), metav1.CreateOptions{})
	_, list := in("secrets").List(ctx, metav1.ListOptions{})
	log.Printf("%v\n%v\n%v", exec, store, list)
	// What a dial of a Pod gives.
	log.Print(&net.OpError{Op: "dial", Net: "tcp", Addr: &net.TCPAddr{IP: net.IPv4(127, 64, 0, 1), Port: 80}, Err: syscall.ECONNREFUSED})
}
