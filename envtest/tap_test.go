package envtest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/envtest/internal/tap"
	"github.com/reconbench/reconbench/internal/fault"
)

// tapped is a fresh namespace of the shared cluster, reached through a new tap.
type tapped struct {
	space
	*envtest.Tap
	config  *rest.Config
	typed   kubernetes.Interface
	outside space // the same namespace, reached directly
}

func newTapped(ctx context.Context, seed uint64, contentType string) tapped {
	GinkgoHelper()
	proxy, err := shared.StartTap(seed)
	Expect(err).NotTo(HaveOccurred())
	outside := newSpace(ctx, admin)
	config, err := clientcmd.RESTConfigFromKubeConfig(proxy.Kubeconfig())
	Expect(err).NotTo(HaveOccurred())
	config.QPS, config.UserAgent, config.ContentType = -1, outside.name, contentType
	c, err := client.New(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	return tapped{space{client.NewNamespacedClient(c, outside.name), ctx, outside.name, c}, proxy, config, kubernetes.NewForConfigOrDie(config), outside}
}

// send makes one request, which is neither retried nor decompressed, and reads the reply.
func (t tapped) send(method, path, body string, header ...string) (status int, reply http.Header, data []byte) {
	GinkgoHelper()
	config := rest.CopyConfig(t.config)
	config.DisableCompression = true
	httpClient, err := rest.HTTPClientFor(config)
	Expect(err).NotTo(HaveOccurred())
	request, err := http.NewRequestWithContext(t.ctx, method, t.config.Host+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := httpClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	Expect(response.Proto).To(Equal("HTTP/2.0"))
	data, err = io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, response.Header, data
}

func (t tapped) configMaps() string { return "/api/v1/namespaces/" + t.name + "/configmaps" }

// audited counts what the apiserver logged of one user agent.
func audited(userAgent string) map[string]int64 {
	data, err := os.ReadFile(auditLog)
	Expect(err).NotTo(HaveOccurred())
	counts := map[string]int64{}
	for line := range bytes.Lines(data) {
		var event struct {
			Stage, Verb, UserAgent string
			ObjectRef              struct{ Resource, Subresource string }
			ResponseStatus         struct{ Code int }
		}
		event.ObjectRef.Resource = "discovery"
		if json.Unmarshal(line, &event) == nil && event.UserAgent == userAgent && event.Stage == "ResponseComplete" {
			counts[fmt.Sprintln(event.Verb, event.ObjectRef.Resource, event.ObjectRef.Subresource, event.ResponseStatus.Code)]++
		}
	}
	return counts
}

func configMapOutcome(verb string, status int) tap.Outcome {
	return tap.Outcome{Kind: tap.Kind{Verb: verb, Resource: "configmaps"}, Status: status}
}

var _ = Describe("A tap", func() {
	It("counts what the apiserver's audit log counts", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		watcher, err := t.typed.CoreV1().ConfigMaps(t.name).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		Expect(err).NotTo(HaveOccurred())
		d, widget := t.rolledOut(1), t.create(custom("Widget", "w"))
		t.scale(d, 2)
		Expect(t.Status().Update(ctx, widget)).To(Succeed())
		stale := t.create(configMap("a")).DeepCopyObject().(client.Object)
		t.patch(configMap("a"), `{"data": {"k": "v"}}`)
		Expect(t.Update(ctx, stale)).To(MatchError(apierrors.IsConflict, "a conflict"))
		Expect(t.Create(ctx, configMap("a"))).To(MatchError(apierrors.IsAlreadyExists, "already exists"))
		Expect(t.refresh(configMap("b"))).To(MatchError(apierrors.IsNotFound, "not found"))
		t.pods()
		t.remove(widget, metav1.DeletePropagationBackground)
		Expect(t.DeleteAllOf(ctx, &corev1.ConfigMap{})).To(Succeed())
		t.SetFaults(fault.API{Errors: 1})
		Expect(t.refresh(d)).To(MatchError(apierrors.IsInternalError, "an internal error"))
		watcher.Stop()

		counted, verbs := map[string]int64{}, map[string]bool{}
		for _, r := range t.Take().Requests {
			if !r.Injected {
				counted[fmt.Sprintln(r.Verb, r.Resource, r.Subresource, r.Status)] += r.Count
				verbs[r.Verb] = true
			}
		}
		Expect(verbs).To(HaveLen(8))
		Eventually(audited).WithArguments(t.name).Should(Equal(counted))
	})

	It("counts bytes as they travel, compressed only if the client asks", func(ctx context.Context) {
		t := newTapped(ctx, 1, "")
		body := fmt.Sprintf(`{"metadata": {"name": "big"}, "data": {"k": %q}}`, strings.Repeat("x", 200_000))
		_, _, created := t.send("POST", t.configMaps(), body, "Content-Type", "application/json")
		_, header, plain := t.send("GET", t.configMaps(), "")
		Expect(header.Get("Content-Encoding")).To(BeEmpty())
		_, header, zipped := t.send("GET", t.configMaps()+"/big", "", "Accept-Encoding", "gzip")
		Expect(header.Get("Content-Encoding")).To(Equal("gzip"))
		Expect(t.Take().Requests).To(Equal([]tap.Row{
			{Outcome: configMapOutcome("create", 201), Totals: tap.Totals{Count: 1, BytesSent: int64(len(body)), BytesReceived: int64(len(created))}},
			{Outcome: configMapOutcome("get", 200), Totals: tap.Totals{Count: 1, BytesReceived: int64(len(zipped))}},
			{Outcome: configMapOutcome("list", 200), Totals: tap.Totals{Count: 1, BytesReceived: int64(len(plain))}},
		}))
		Expect(t.Take()).To(BeZero())
	})

	DescribeTable("tells writes that changed nothing", func(ctx context.Context, contentType string, fresh func() client.Object) {
		t := newTapped(ctx, 1, contentType)
		obj := t.create(fresh())
		unchanged := func() (n int64) {
			for _, r := range t.Take().Requests {
				n += r.Unchanged
			}
			return n
		}
		update := func(edit func(), options ...client.UpdateOption) int64 {
			edit()
			Expect(t.Update(ctx, obj, options...)).To(Succeed())
			return unchanged()
		}
		patch := func(through space, value string) int64 {
			through.patch(obj, `{"metadata": {"labels": {"k": %q}}}`, value)
			return unchanged()
		}
		Expect(update(func() {})).To(BeEquivalentTo(1))
		Expect(update(func() { obj.SetFinalizers([]string{"example.test/hold"}) })).To(BeZero())
		Expect(patch(t.space, "a")).To(BeZero())
		Expect(patch(t.space, "a")).To(BeEquivalentTo(1))
		Expect(patch(t.outside, "b")).To(BeZero())
		Expect(patch(t.space, "b")).To(BeEquivalentTo(1), "after a change that the tap never saw")
		if _, builtIn := obj.(*corev1.ConfigMap); builtIn {
			Expect(update(func() { obj.SetResourceVersion("") })).To(BeEquivalentTo(1))
			Expect(update(func() { obj.SetResourceVersion(""); obj.SetLabels(nil) })).To(BeZero())
		}
		Expect(update(func() { obj.SetLabels(map[string]string{"dry": "run"}) }, client.DryRunAll)).To(BeZero())
		t.remove(obj, metav1.DeletePropagationBackground)
		Expect(t.refresh(obj)).To(Succeed())
		Expect(update(func() {})).To(BeEquivalentTo(1))
		Expect(update(func() { obj.SetFinalizers(nil) })).To(BeZero(), "removing the last finalizer deletes the object")
	},
		Entry("in JSON", runtime.ContentTypeJSON, func() client.Object { return configMap("a") }),
		Entry("in protobuf", runtime.ContentTypeProtobuf, func() client.Object { return configMap("a") }),
		Entry("of a custom resource", "", func() client.Object { return custom("Widget", "a") }),
		Entry("when the reply is compressed", "", func() client.Object {
			big := configMap("a")
			big.Data = map[string]string{"k": strings.Repeat("x", 200_000)}
			return big
		}),
	)

	It("has a credential that works nowhere else, and admits no other", func(ctx context.Context) {
		mine, other := newTapped(ctx, 1, ""), newTapped(ctx, 1, "")
		list := func(server *rest.Config, token string) error {
			config := rest.AnonymousClientConfig(server)
			config.BearerToken = token
			_, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(mine.name).List(ctx, metav1.ListOptions{})
			return err
		}
		Expect(mine.config.Host).To(HavePrefix("https://127.0.0.1:"))
		Expect(list(mine.config, mine.config.BearerToken)).To(Succeed())
		Expect(list(other.config, "")).To(MatchError(apierrors.IsUnauthorized, "unauthorized"))
		Expect(list(other.config, mine.config.BearerToken)).To(MatchError(apierrors.IsUnauthorized, "unauthorized"))
		Expect(list(shared.Config(), mine.config.BearerToken)).To(MatchError(apierrors.IsUnauthorized, "unauthorized"))
		Expect(other.Take()).To(BeZero())
	})
})
