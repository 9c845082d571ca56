package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/relay"
	"github.com/reconbench/reconbench/internal/ports"
)

func TestWebhook(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "webhook")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

var _ = Describe("a front", Ordered, func() {
	var front *Front
	address := func(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
	call := func(r *relay.Relay) net.Conn {
		conn := must(net.Dial("tcp", address(r.Port())))
		DeferCleanup(conn.Close)
		Expect(conn.SetDeadline(time.Now().Add(time.Minute))).To(Succeed())
		return conn
	}
	BeforeAll(func() {
		front = must(Open())
		DeferCleanup(front.Close)
	})

	It("fails admission while the subject is down, holds a conversion until it is back, and hangs up", func() {
		port := must(ports.Reserve())
		front.Aim(func() (net.Conn, error) { return net.Dial("tcp", address(port)) })
		held := call(front.conversion)
		Expect(io.ReadAll(call(front.admission))).To(BeEmpty())

		subject := must(net.Listen("tcp", address(port)))
		defer subject.Close()
		served := must(subject.Accept())
		go func() {
			_, _ = io.Copy(served, served)
			served.Close()
		}()
		must(held.Write([]byte("x")))
		Expect(held.Read(make([]byte, 1))).To(Equal(1))

		front.HangUp(time.Hour)
		must(held.Write([]byte("y")))
		Expect(held.Read(make([]byte, 1))).To(Equal(1))
		front.HangUp(0)
		Expect(io.ReadAll(held)).To(BeEmpty())
	})

	DescribeTable("issues a certificate for the way it is called, with a key that cert-controller reads", func(byName bool, field string) {
		given := &unstructured.Unstructured{Object: map[string]any{"kind": "MutatingWebhookConfiguration", "webhooks": []any{map[string]any{
			"clientConfig": map[string]any{"caBundle": "$(CA)", "service": map[string]any{"name": "hook", "namespace": "system", "path": "/a"}},
		}}}}
		hooks := must(front.Point(nil, []*unstructured.Unstructured{given, given}, byName))
		Expect(hooks.configurations).To(HaveLen(1))
		config := must(admissionOf(Of(hooks.configurations[0])[0]))
		Expect(config).To(HaveField(field, HaveValue(HaveSuffix("/a"))))

		files := must(hooks.Front.Issue(hooks))
		chain := []*x509.Certificate{must(tls.X509KeyPair([]byte(files["tls.crt"]), []byte(files["tls.key"]))).Leaf}
		Expect(verify(chain, config)).To(Succeed())
		config.CABundle = nil
		Expect(verify(chain, config)).NotTo(Succeed())
		key, _ := pem.Decode([]byte(files["ca.key"]))
		must(x509.ParsePKCS1PrivateKey(key.Bytes))
	}, Entry("by address", false, "URL"), Entry("by name", true, "Service.Path"))
})
