package main

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/cert"
)

// review has what the reviews of admission and of conversion need.
type review struct {
	metav1.TypeMeta
	Request *struct {
		UID, DesiredAPIVersion string
		Object                 *unstructured.Unstructured
		Objects                []*unstructured.Unstructured
	} `json:"request,omitempty"`
	Response map[string]any `json:"response"`
}

// sizeFields says what each version calls the size.
var sizeFields = map[string]string{"reconbench.test/v1": "size", "reconbench.test/v2": "count"}

func serveWebhooks(address string) {
	handle := func(path string, answer func(*review) map[string]any) {
		http.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			in := &review{}
			must(in, json.NewDecoder(r.Body).Decode(in))
			out := review{TypeMeta: in.TypeMeta, Response: answer(in)}
			out.Response["uid"] = in.Request.UID
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(out)
		})
	}
	handle("/convert", func(r *review) map[string]any {
		for _, o := range r.Request.Objects {
			size, _, _ := unstructured.NestedInt64(o.Object, "spec", sizeFields[o.GetAPIVersion()])
			o.Object["spec"] = map[string]any{sizeFields[r.Request.DesiredAPIVersion]: size}
			o.SetAPIVersion(r.Request.DesiredAPIVersion)
		}
		return map[string]any{"convertedObjects": r.Request.Objects, "result": map[string]string{"status": "Success"}}
	})
	handle("/admit-v2", func(r *review) map[string]any {
		_, converted, _ := unstructured.NestedInt64(r.Request.Object.Object, "spec", "count")
		log.Print("admitted ", converted)
		return map[string]any{"allowed": converted}
	})
	log.Fatal(http.ListenAndServeTLS(address, filepath.Join(*certDir, "tls.crt"), filepath.Join(*certDir, "tls.key"), nil))
}

// rotateCertificate stores a certificate of its own and exits, if the folder has another. Started with its own, it
// makes the webhooks trust it.
func rotateCertificate(client dynamic.Interface, namespace string) {
	patch := func(objects dynamic.ResourceInterface, name, path string, value []byte) {
		body := fmt.Appendf(nil, `[{"op": "replace", "path": %q, "value": %q}]`, path, base64.StdEncoding.EncodeToString(value))
		must(objects.Patch(ctx, name, types.JSONPatchType, body, metav1.PatchOptions{}))
	}
	public, private := filepath.Join(*certDir, "tls.crt"), filepath.Join(*certDir, "tls.key")
	if len(must(tls.LoadX509KeyPair(public, private)).Leaf.IPAddresses) > 0 {
		chain, key, err := cert.GenerateSelfSignedCertKey("gadget-webhook."+namespace+".svc", nil, nil)
		secrets := client.Resource(core("secrets")).Namespace(namespace)
		patch(secrets, *rotate, "/data/tls.crt", must(chain, err))
		patch(secrets, *rotate, "/data/tls.key", key)
		os.Exit(0)
	}
	chain := must(os.ReadFile(public))
	in := func(group, resource string) dynamic.ResourceInterface {
		return client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource})
	}
	patch(in("admissionregistration.k8s.io", "validatingwebhookconfigurations"), "gadget-checks", "/webhooks/0/clientConfig/caBundle", chain)
	patch(in("apiextensions.k8s.io", "customresourcedefinitions"), "gadgets.reconbench.test", "/spec/conversion/webhook/clientConfig/caBundle", chain)
}
