package tap_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconbench/reconbench/envtest/internal/tap"
	"github.com/reconbench/reconbench/internal/fault"
)

func TestTap(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "tap")
}

const (
	note = "/api/v1/namespaces/ours/configmaps/note"
	// revision is that of the made-up cluster.
	revision = 7
)

// tapped is a tap in front of a server that answers with the resourceVersion that a request's query asks for.
type tapped struct {
	*tap.Proxy
	config *rest.Config
	// passed gets each request that reaches the server.
	passed chan *http.Request
}

func start(o tap.Options) tapped {
	GinkgoHelper()
	t := tapped{passed: make(chan *http.Request, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		t.passed <- r
		fmt.Fprintf(w, `{"metadata": {"name": "note", "resourceVersion": %q}}`, r.URL.Query().Get("reply"))
	}))
	DeferCleanup(server.Close)
	o.Upstream, o.ClusterIP = &rest.Config{Host: server.URL}, netip.MustParseAddr("127.128.0.1")
	o.Revision = func(context.Context) (uint64, error) { return revision, nil }
	var err error
	t.Proxy, err = tap.Start(o)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(t.Stop)
	t.config, err = clientcmd.RESTConfigFromKubeConfig(t.Kubeconfig())
	Expect(err).NotTo(HaveOccurred())
	return t
}

// send returns the status of the reply.
func (t tapped) send(method, path, body string) int {
	GinkgoHelper()
	client, err := rest.HTTPClientFor(t.config)
	Expect(err).NotTo(HaveOccurred())
	request, err := http.NewRequest(method, t.config.Host+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	reply, err := client.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer reply.Body.Close()
	Expect(io.Copy(io.Discard, reply.Body)).Error().NotTo(HaveOccurred())
	return reply.StatusCode
}

var _ = Describe("A tap", func() {
	It("admits only its own token, and passes on the account's in its place", func() {
		t := start(tap.Options{})
		t.ActAs(tap.Account{User: "operator", Token: "header.claims.signature"})
		Expect(t.send("GET", note, "")).To(Equal(http.StatusUnauthorized), "the holder before")
		var err error
		t.config, err = clientcmd.RESTConfigFromKubeConfig(t.Kubeconfig())
		Expect(err).NotTo(HaveOccurred())
		Expect(t.send("GET", note, "")).To(Equal(http.StatusOK))
		Expect((<-t.passed).Header.Get("Authorization")).To(Equal("Bearer header.claims.signature"))

		t.config.BearerToken = "header.claims.signature"
		Expect(t.send("GET", note, "")).To(Equal(http.StatusUnauthorized))
		Expect(t.passed).To(BeEmpty())
	})

	DescribeTable("counts a write as unchanged by the version of its reply", func(method, body string, reply, unchanged int) {
		t := start(tap.Options{})
		t.send(method, fmt.Sprint(note, "?reply=", reply), body)
		Expect(t.Take().Requests).To(ConsistOf(And(HaveField("Count", int64(1)), HaveField("Unchanged", int64(unchanged)))))
	},
		Entry("an update that keeps its version", "PUT", `{"metadata": {"resourceVersion": "3"}}`, 3, 1),
		Entry("an update that gets a higher one", "PUT", `{"metadata": {"resourceVersion": "3"}}`, 4, 0),
		Entry("a patch at the cluster's revision", "PATCH", `{}`, revision, 1),
		Entry("a patch above it", "PATCH", `{}`, revision+1, 0),
	)

	It("fails the same requests for a seed, whatever other kinds come between", func() {
		statuses := func(seed uint64, between string) (all []int) {
			t := start(tap.Options{Seed: seed})
			t.SetFaults(fault.API{Errors: 0.5})
			for range 20 {
				all = append(all, t.send("GET", note, ""))
				t.send("GET", between, "")
			}
			return all
		}
		first := statuses(1, "/version")
		Expect(first).To(ContainElements(http.StatusOK, http.StatusInternalServerError))
		Expect(statuses(1, "/api/v1/pods")).To(Equal(first))
		Expect(statuses(2, "/version")).NotTo(Equal(first))
	})

	DescribeTable("with a fence", func(method, path string, want int) {
		t := start(tap.Options{Fence: []string{"ours"}})
		Expect(t.send(method, path, "{}")).To(Equal(want))
		refused, _ := t.Refused()
		Expect(refused+len(t.passed)).To(Equal(1), "a request is either refused or passed on")
	},
		Entry("passes a write inside it", "POST", "/api/v1/namespaces/ours/configmaps", http.StatusOK),
		Entry("passes a read outside it", "GET", "/api/v1/namespaces/theirs/configmaps", http.StatusOK),
		Entry("refuses a write outside it", "POST", "/api/v1/namespaces/theirs/configmaps", http.StatusForbidden),
		Entry("refuses a write to the namespace itself", "DELETE", "/api/v1/namespaces/ours", http.StatusForbidden),
	)
})
