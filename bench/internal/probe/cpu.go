package probe

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"
)

// CPUProfile is a CPU profile that the subject is recording.
//
// pprof wants a profile's length in advance, and a phase's is unknown. But Go's server cancels a request
// whose client stops sending, and pprof then ends the profile and still writes it. So this asks for a long
// one, and closes its own half of the connection when the phase ends.
type CPUProfile struct {
	tcp  *net.TCPConn
	conn net.Conn
	req  *http.Request
}

// StartCPUProfile starts recording. The caller must call [CPUProfile.Finish] or [CPUProfile.Abandon].
func (c *Client) StartCPUProfile(ctx context.Context, pprof Endpoint) (*CPUProfile, error) {
	req, err := pprof.Below("/profile?seconds=86400").request(ctx)
	if err != nil {
		return nil, err
	}
	req.Close = true
	conn, err := c.dial(ctx, "tcp", req.URL.Host)
	if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	p := &CPUProfile{tcp: tcp, conn: tcp, req: req}
	if req.URL.Scheme == "https" {
		p.conn = tls.Client(tcp, subjectTLS())
	}
	_ = tcp.SetDeadline(time.Now().Add(timeout))
	if err := req.Write(p.conn); err != nil {
		p.Abandon()
		return nil, fmt.Errorf("asking for a CPU profile: %w", err)
	}
	return p, nil
}

// Finish ends the profile and returns it.
func (p *CPUProfile) Finish() ([]byte, error) {
	defer p.Abandon()
	_ = p.tcp.SetDeadline(time.Now().Add(timeout))
	if err := p.tcp.CloseWrite(); err != nil {
		return nil, fmt.Errorf("ending the CPU profile: %w", err)
	}
	resp, err := http.ReadResponse(bufio.NewReader(p.conn), p.req)
	if err != nil {
		return nil, fmt.Errorf("reading the CPU profile: %w", err)
	}
	defer resp.Body.Close()
	return readBody(resp)
}

// Abandon ends the profile without reading it.
func (p *CPUProfile) Abandon() { _ = p.tcp.Close() }
