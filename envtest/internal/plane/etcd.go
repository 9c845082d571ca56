package plane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

// Versions asks the running apiserver and etcd for theirs.
func (p *Plane) Versions(ctx context.Context) (apiServer, etcd string, err error) {
	info, err := p.Client.ServerVersionWithContext(ctx)
	if err != nil {
		return "", "", fmt.Errorf("asking the apiserver for its version: %w", err)
	}
	var status struct{ Version string }
	err = p.callEtcd(ctx, "maintenance/status", struct{}{}, &status)
	return info.GitVersion, status.Version, err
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
	reply, err := p.post(ctx, p.grpc, "etcdserverpb.KV/Range", http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}, frame)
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

// record is a key of etcd, as its JSON gateway writes it.
type record struct {
	Key      []byte `json:"key"`
	Value    []byte `json:"value,omitempty"`
	Revision string `json:"mod_revision,omitempty"` // the object's resourceVersion
}

// stored returns the apiserver's records by key, or the first limit of them. A limit of 0 is none.
func (p *Plane) stored(ctx context.Context, limit int) (map[string]record, error) {
	var reply struct{ KVs []record }
	err := p.callEtcd(ctx, "kv/range", map[string]any{"key": []byte("/"), "range_end": []byte{'/' + 1}, "limit": limit}, &reply)
	records := make(map[string]record, len(reply.KVs))
	for _, r := range reply.KVs {
		records[string(r.Key)] = r
	}
	return records, err
}

// store writes a record, or deletes its key if value is nil.
func (p *Plane) store(ctx context.Context, key string, value []byte) error {
	method := "kv/put"
	if value == nil {
		method = "kv/deleterange"
	}
	return p.callEtcd(ctx, method, record{Key: []byte(key), Value: value}, &struct{}{})
}

// callEtcd goes through the JSON gateway.
func (p *Plane) callEtcd(ctx context.Context, method string, message, reply any) error {
	body, err := p.post(ctx, p.gateway, "v3/"+method, http.Header{}, kube.JSON(message))
	if err != nil {
		return fmt.Errorf("calling etcd's %s: %w", method, err)
	}
	return json.Unmarshal(body, reply)
}

func (p *Plane) post(ctx context.Context, transport *http.Transport, path string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.servers.Etcd.URL.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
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
