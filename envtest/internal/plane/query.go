package plane

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
)

func (p *Plane) connect() error {
	tlsConfig, err := rest.TLSConfigFor(p.Config())
	p.client = &http.Client{Transport: &http.Transport{TLSClientConfig: tlsConfig, MaxIdleConnsPerHost: 64, DisableCompression: true}}
	return err
}

// Versions asks the running apiserver and etcd for theirs.
func (p *Plane) Versions(ctx context.Context) (apiServer, etcd string, err error) {
	type reply struct{ GitVersion, EtcdServer string }
	fromAPIServer, err := query[reply](ctx, p.client, http.MethodGet, p.env.ControlPlane.APIServer.SecureServing.URL("https", "/version"), "")
	if err != nil {
		return "", "", err
	}
	fromEtcd, err := query[reply](ctx, p.client, http.MethodGet, p.env.ControlPlane.Etcd.URL.JoinPath("version"), "")
	return fromAPIServer.GitVersion, fromEtcd.EtcdServer, err
}

// Revision returns the highest resourceVersion given out so far. The apiserver sees nothing of it.
func (p *Plane) Revision(ctx context.Context) (uint64, error) {
	type reply struct {
		Header struct {
			Revision uint64 `json:"revision,string"`
		}
	}
	// Any read will do, so this is the cheapest: of one key, which does not exist.
	r, err := query[reply](ctx, p.client, http.MethodPost, p.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/range"), `{"key":"AA==","serializable":true}`)
	return r.Header.Revision, err
}

func query[T any](ctx context.Context, client *http.Client, method string, at *url.URL, body string) (reply T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, at.String(), strings.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := client.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("%s answered %s", at, response.Status)
	}
	data, err := io.ReadAll(response.Body)
	if err == nil {
		err = json.Unmarshal(data, &reply)
	}
	if err != nil {
		return reply, fmt.Errorf("reading %s: %w", at, err)
	}
	return reply, nil
}
