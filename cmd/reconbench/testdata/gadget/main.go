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
	limits  = flag.String("limits", "", "dial a Pod on this port, and write its address in endpoints")
	dial    = flag.String("dial", "", "an address to dial once")
	key     = flag.String("key", "", "need a Pod, and write a key to this path")
	elect   = flag.Bool("elect", false, "wait for a lease")
	gets    = flag.Int("gets", 0, "how many needless requests a reconcile makes")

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
	if *limits != "" {
		meetLimits(client, namespace, *limits)
	}
	if *dial != "" {
		_, err := net.Dial("tcp", *dial)
		log.Println("dialled:", err)
	}
	if *key != "" {
		needPod(*key)
	}
	if *elect {
		lead(rest, namespace)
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
	for range *gets {
		_, _ = client.Resource(configMaps).Namespace(gadget.GetNamespace()).Get(ctx, "absent", metav1.GetOptions{})
	}
	size, _, _ := unstructured.NestedInt64(gadget.Object, "spec", "size")
	child := object(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q}, "data": {"size": "%d"}}`, gadget.GetName(), size)
	child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(gadget, gadget.GroupVersionKind())})
	if _, err := client.Resource(configMaps).Namespace(gadget.GetNamespace()).Apply(ctx, child.GetName(), child, metav1.ApplyOptions{FieldManager: "gadget"}); err != nil {
		log.Print(err)
	}
}
