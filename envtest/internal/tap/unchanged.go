package tap

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// The apiserver skips a write that changes nothing, and replies with the old resourceVersion. An
// update names that version itself. For a patch, or an update that names none, the cluster's
// revision is read first: a write that stores something always gets a higher one.
//
// Only the body need wait for that, so the apiserver checks the request's credential meanwhile.
func (x *exchange) findBaseline(r *http.Request) {
	if (x.Verb != "update" && x.Verb != "patch") || r.URL.Query().Has("dryRun") {
		return
	}
	x.baseline = sync.OnceValues(func() (uint64, error) {
		if x.Verb == "update" {
			if version := readMetadata(x.body).version(); version > 0 {
				return version, nil
			}
		}
		if x.proxy.fence != nil {
			return x.proxy.fence.versionOf(r.Context(), x.info)
		}
		return x.proxy.revision(r.Context())
	})
	r.Body = heldBody{r.Body, x.baseline}
}

// heldBody gives nothing until the baseline is known.
type heldBody struct {
	io.ReadCloser
	baseline func() (uint64, error)
}

func (b heldBody) Read(p []byte) (int, error) {
	if _, err := b.baseline(); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(p)
}

func storedNothing(header http.Header, body []byte, baseline uint64) bool {
	if header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return false
		}
		if body, err = io.ReadAll(unzipped); err != nil {
			return false
		}
	}
	m := readMetadata(body)
	// Removing the last finalizer deletes the object, yet the reply keeps the old version.
	deleted := m.DeletionTimestamp != nil && len(m.Finalizers) == 0 && ptr.Deref(m.DeletionGracePeriodSeconds, 0) == 0
	return m.version() > 0 && m.version() <= baseline && !deleted
}

// metadata is the part of an object's that tells what a write did.
type metadata struct {
	ResourceVersion            string       `json:"resourceVersion"`
	DeletionTimestamp          *metav1.Time `json:"deletionTimestamp"`
	DeletionGracePeriodSeconds *int64       `json:"deletionGracePeriodSeconds"`
	Finalizers                 []string     `json:"finalizers"`
}

func (m metadata) version() uint64 {
	version, _ := strconv.ParseUint(m.ResourceVersion, 10, 64) // 0 if there is none
	return version
}

// readMetadata takes an object of any kind in protobuf or JSON. Anything else has no metadata.
func readMetadata(body []byte) metadata {
	if message, ok := bytes.CutPrefix(body, []byte("k8s\x00")); ok {
		var envelope runtime.Unknown
		var obj metav1.PartialObjectMetadata // every kind has its metadata in the same field
		if envelope.Unmarshal(message) != nil || obj.Unmarshal(envelope.Raw) != nil {
			return metadata{}
		}
		return metadata{obj.ResourceVersion, obj.DeletionTimestamp, obj.DeletionGracePeriodSeconds, obj.Finalizers}
	}
	var obj struct {
		Metadata metadata `json:"metadata"`
	}
	// This package makes one pass where encoding/json makes two. The options accept what the apiserver does.
	if json.Unmarshal(body, &obj, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return metadata{}
	}
	return obj.Metadata
}
