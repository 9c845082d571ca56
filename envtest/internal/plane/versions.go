package plane

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"k8s.io/client-go/rest"
)

// Versions asks the running apiserver and etcd for theirs.
func (p *Plane) Versions(ctx context.Context) (apiServer, etcd string, err error) {
	client, err := rest.HTTPClientFor(p.Config())
	if err != nil {
		return "", "", err
	}
	var reply struct{ GitVersion, EtcdServer string } // each program fills its own field
	for _, url := range []string{p.env.ControlPlane.APIServer.SecureServing.URL("https", "/version").String(), p.env.ControlPlane.Etcd.URL.JoinPath("version").String()} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return "", "", err
		}
		response, err := client.Do(request)
		if err != nil {
			return "", "", err
		}
		err = json.NewDecoder(response.Body).Decode(&reply)
		response.Body.Close()
		if err != nil {
			return "", "", fmt.Errorf("reading %s: %w", url, err)
		}
	}
	return reply.GitVersion, reply.EtcdServer, nil
}
