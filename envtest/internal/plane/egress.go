package plane

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
)

// egressConfig sends every call of the apiserver's, other than to etcd, through a socket. Calls to Pods, Services and
// Nodes are of the selection cluster, and webhooks with a URL are of controlplane.
const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- {name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}}
- {name: controlplane, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}}
`

// guardEgress serves that socket until Stop, and returns the file that configures the apiserver for it.
func (p *Plane) guardEgress() (file string, err error) {
	socket := filepath.Join(p.work.Path, "egress")
	if runtime.GOOS == "linux" {
		socket = "@reconbench-" + rand.Text() // A socket's path has room for only about 100 bytes.
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", fmt.Errorf("set TMPDIR to a shorter path: %w", err)
	}
	go func() { _ = p.egress.Serve(listener) }() // ends with Stop
	file = filepath.Join(p.work.Path, "egress.yaml")
	return file, os.WriteFile(file, fmt.Appendf(nil, egressConfig, socket), 0o600)
}

// tunnel answers a CONNECT. It leads only to localhost, where webhooks are served, by a URL or by an ExternalName
// Service. The rest of 127/8 is Pods, Services and Nodes, for which any server on 0.0.0.0 would answer.
func tunnel(w http.ResponseWriter, r *http.Request) {
	apiServer, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer apiServer.Close()
	// The status line is the only part of a reply that the apiserver passes on to its client.
	answer := func(status string) { fmt.Fprintf(apiServer, "HTTP/1.1 %s\r\n\r\n", status) }
	if host := r.URL.Hostname(); host != "127.0.0.1" && host != "::1" && host != "localhost" {
		answer("403 this apiserver reaches only localhost, and no Pod, Service or Node")
		return
	}
	server, err := net.Dial("tcp", r.URL.Host)
	if err != nil {
		answer("502 " + err.Error())
		return
	}
	answer("200 OK")
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, apiServer) // Either end notices a broken connection by itself.
	}()
	_, _ = io.Copy(apiServer, server)
}
