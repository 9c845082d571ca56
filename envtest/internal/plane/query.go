package plane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/client-go/rest"
)

// Versions asks the running apiserver and etcd for theirs.
func (p *Plane) Versions(ctx context.Context) (apiServer, etcd string, err error) {
	tlsConfig, err := rest.TLSConfigFor(p.Config())
	if err != nil {
		return "", "", err
	}
	transport := &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true}
	var reply struct{ GitVersion, EtcdServer string } // each program fills its own field
	for _, at := range []*url.URL{p.env.ControlPlane.APIServer.SecureServing.URL("https", "/version"), p.env.ControlPlane.Etcd.URL.JoinPath("version")} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
		if err != nil {
			return "", "", err
		}
		data, err := fetch(transport, request)
		if err == nil {
			err = json.Unmarshal(data, &reply)
		}
		if err != nil {
			return "", "", fmt.Errorf("reading %s: %w", at, err)
		}
	}
	return reply.GitVersion, reply.EtcdServer, nil
}

func newGRPCTransport() *http.Transport {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &http.Transport{Protocols: &protocols, DisableCompression: true}
}

// Revision returns the highest resourceVersion given out so far. The apiserver sees nothing of it.
//
// It is on the path of a subject's requests, so it speaks gRPC: etcd's JSON gateway takes a
// millisecond, and its client library is a large dependency for one fixed message.
func (p *Plane) Revision(ctx context.Context) (uint64, error) {
	const (
		framePrefix   = 5 // a compression flag and a length
		headerField   = 1 // of RangeResponse
		revisionField = 3 // of ResponseHeader
	)
	// The cheapest read there is: RangeRequest{key: "\x00", serializable: true}.
	frame := []byte{0, 0, 0, 0, 5, 0x0a, 1, 0, 0x38, 1}
	at := p.env.ControlPlane.Etcd.URL.JoinPath("etcdserverpb.KV/Range")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, at.String(), bytes.NewReader(frame))
	if err != nil {
		return 0, err
	}
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	reply, err := fetch(p.grpc, request)
	if err != nil {
		return 0, fmt.Errorf("asking etcd for its revision: %w", err)
	}
	header, _ := protowire.ConsumeBytes(field(reply[min(framePrefix, len(reply)):], headerField))
	revision, size := protowire.ConsumeVarint(field(header, revisionField))
	if size < 0 {
		return 0, errors.New("etcd's reply holds no revision")
	}
	return revision, nil
}

// field returns a protobuf message from the value of one field on, or nil.
func field(message []byte, wanted protowire.Number) []byte {
	for {
		number, _, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == wanted {
			return message[protowire.SizeTag(number):]
		}
		message = message[size:]
	}
}

func fetch(transport *http.Transport, request *http.Request) ([]byte, error) {
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(response.Body)
}
