// Package probe reads a subject's metrics and profiles over HTTP, as cheaply for the subject as it can.
package probe

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/google/pprof/profile"

	"github.com/reconbench/reconbench/internal/lists"
)

const (
	timeout = 15 * time.Second
	maxBody = 256 << 20
)

// Client reads from one subject process.
type Client struct {
	// kept holds one connection for the frequent scrapes. once leaves none open, so that no goroutine
	// that serves the harness lingers in a profile.
	kept, once *http.Client
	dial       Dial
}

// Dial connects to a port of the subject.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// NewClient returns a Client. The caller must call [Client.Close].
func NewClient(dial Dial) *Client {
	return &Client{kept: newHTTPClient(dial, false), once: newHTTPClient(dial, true), dial: dial}
}

func newHTTPClient(dial Dial, closeAfterUse bool) *http.Client {
	return &http.Client{
		Timeout: timeout,
		// A redirect could lead away from the subject.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:       dial,
			DisableKeepAlives: closeAfterUse,
			// Compressing would cost the subject CPU and a megabyte of buffers.
			DisableCompression: true,
			TLSClientConfig:    subjectTLS(),
		},
	}
}

// subjectTLS skips verification: a subject is the harness's own child on loopback, with a self-signed certificate.
func subjectTLS() *tls.Config { return &tls.Config{InsecureSkipVerify: true} }

// Close drops the kept connection.
func (c *Client) Close() { c.kept.CloseIdleConnections() }

// Endpoint is a URL of the subject, with the bearer token that it needs, if any.
type Endpoint struct {
	URL, Token string
}

// Below returns the endpoint with a suffix added to its URL.
func (e Endpoint) Below(suffix string) Endpoint { return Endpoint{URL: e.URL + suffix, Token: e.Token} }

func (e Endpoint) request(ctx context.Context) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL, nil)
	if err == nil && e.Token != "" {
		req.Header.Set("Authorization", "Bearer "+e.Token)
	}
	return req, err
}

// Scrape reads an endpoint over the kept connection.
func (c *Client) Scrape(ctx context.Context, e Endpoint) ([]byte, error) { return get(ctx, c.kept, e) }

// Get reads an endpoint over a connection of its own.
func (c *Client) Get(ctx context.Context, e Endpoint) ([]byte, error) { return get(ctx, c.once, e) }

func get(ctx context.Context, client *http.Client, e Endpoint) ([]byte, error) {
	req, err := e.request(ctx)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if os.IsTimeout(err) && ctx.Err() == nil {
		return nil, fmt.Errorf("the subject seems to hang: it gave no answer at %s for %s", req.URL.Path, client.Timeout)
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return readBody(resp)
}

func readBody(resp *http.Response) ([]byte, error) {
	path := resp.Request.URL.Path
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", path, resp.Status)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if len(body) > maxBody {
		return nil, fmt.Errorf("%s is over %d MiB", path, maxBody>>20)
	}
	return body, nil
}

// Goroutines returns the smallest of three goroutine profiles taken a moment apart, so that a request
// which a background loop happens to have in flight is not counted as part of the subject's level.
func (c *Client) Goroutines(ctx context.Context, pprof Endpoint) ([]byte, error) {
	const takes, apart = 3, 25 * time.Millisecond
	var smallest []byte
	var least int64
	for take := range takes {
		if take > 0 {
			time.Sleep(apart)
		}
		data, err := c.Get(ctx, pprof.Below("/goroutine"))
		if err != nil {
			return nil, err
		}
		p, err := profile.ParseData(data)
		if err != nil {
			return nil, fmt.Errorf("reading the goroutine profile: %w", err)
		}
		count := lists.Sum(p.Sample, func(sample *profile.Sample) int64 { return sample.Value[0] })
		if take == 0 || count <= least {
			smallest, least = data, count
		}
	}
	return smallest, nil
}

// Heap returns the heap profile after two forced collections: the first only moves sync.Pool contents and
// finalized objects to where the second frees them.
func (c *Client) Heap(ctx context.Context, pprof Endpoint) ([]byte, error) {
	if _, err := c.Get(ctx, pprof.Below("/heap?gc=1")); err != nil {
		return nil, err
	}
	return c.Get(ctx, pprof.Below("/heap?gc=1"))
}

// MemStats returns the runtime's statistics straight after one more forced collection, when the bytes in
// use are the live heap.
func (c *Client) MemStats(ctx context.Context, pprof Endpoint) ([]byte, error) {
	text, err := c.Get(ctx, pprof.Below("/heap?gc=1&debug=1"))
	if err != nil {
		return nil, err
	}
	start := bytes.LastIndex(text, []byte("# runtime.MemStats"))
	if start < 0 {
		return nil, errors.New("the heap profile has no runtime.MemStats")
	}
	return bytes.Clone(text[start:]), nil
}
