package plane

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// record is a key of etcd, as its JSON gateway writes it.
type record struct {
	Key      []byte `json:"key"`
	Value    []byte `json:"value,omitempty"`
	Revision string `json:"mod_revision,omitempty"` // the object's resourceVersion
}

// stored returns the apiserver's records by key, or the first limit of them. A limit of 0 is none.
func (p *Plane) stored(ctx context.Context, limit int) (map[string]record, error) {
	everything := struct {
		From  []byte `json:"key"`
		To    []byte `json:"range_end"`
		Limit int    `json:"limit"`
	}{[]byte("/"), []byte{'/' + 1}, limit}
	data, err := callEtcd(ctx, p, "range", everything)
	if err != nil {
		return nil, err
	}
	var reply struct{ KVs []record }
	if err := json.Unmarshal(data, &reply); err != nil {
		return nil, fmt.Errorf("reading etcd's records: %w", err)
	}
	records := make(map[string]record, len(reply.KVs))
	for _, r := range reply.KVs {
		records[string(r.Key)] = r
	}
	return records, nil
}

// store writes a record, or deletes its key if value is nil.
func (p *Plane) store(ctx context.Context, key string, value []byte) error {
	method := "put"
	if value == nil {
		method = "deleterange"
	}
	_, err := callEtcd(ctx, p, method, record{Key: []byte(key), Value: value})
	return err
}

func callEtcd[Message any](ctx context.Context, p *Plane, method string, message Message) ([]byte, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	at := p.env.ControlPlane.Etcd.URL.JoinPath("v3/kv", method)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, at.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	reply, err := fetch(p.gateway, request)
	if err != nil {
		return nil, fmt.Errorf("asking etcd for a %s: %w", method, err)
	}
	return reply, nil
}
