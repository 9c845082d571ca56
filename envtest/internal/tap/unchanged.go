package tap

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

// The apiserver skips a write that changes nothing, and replies with the old resourceVersion. An
// update names that version itself. For a patch, a delete, or an update that names none, the cluster's
// revision is read first: a write that stores something always gets a higher one.
//
// Only the body need wait for that, so the apiserver checks the request's credential meanwhile.
func (x *exchange) findBaseline(r *http.Request) {
	if !x.mayStore || x.Verb == "create" || x.Verb == "deletecollection" {
		return
	}
	x.baseline = sync.OnceValues(func() (uint64, error) {
		if x.Verb == "update" {
			if version := kube.ParseVersion(readMetadata(x.Body).ResourceVersion); version > 0 {
				return version, nil
			}
		}
		if x.proxy.fence != nil {
			return x.proxy.fence.versionOf(r.Context(), x.info)
		}
		return x.proxy.revision(r.Context())
	})
	if len(x.Body) == 0 {
		_, _ = x.baseline() // There is no body to hold. The reply meets the error.
	}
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

// isDryRun also reads the body of a delete, which has its options there.
func (x *exchange) isDryRun() bool {
	var options metav1.DeleteOptions
	return x.query.Has("dryRun") || strings.HasPrefix(x.Verb, "delete") && decode(x.Body, &options) == nil && len(options.DryRun) > 0
}

// readEffect notes what a write's reply says that it did.
func (x *exchange) readEffect(reply *http.Response) error {
	if !x.mayStore || reply.StatusCode < http.StatusOK || reply.StatusCode >= http.StatusMultipleChoices || x.Subresource == "proxy" {
		return nil
	}
	body, err := peekBody(reply)
	if err != nil {
		return err
	}
	if x.Verb == "deletecollection" {
		var list metav1.PartialObjectMetadataList
		x.Changed = decode(body, &list) == nil && len(list.Items) > 0
		return nil
	}
	stored := readMetadata(body)
	x.ResourceVersion = stored.ResourceVersion
	version := kube.ParseVersion(stored.ResourceVersion)
	if x.Group == "" && x.Resource == "secrets" {
		x.Secrets = secretValues(body)
	}
	if x.Verb == "create" {
		if x.isOurs() {
			x.Name = cmp.Or(x.info.Name, stored.Name, x.Name)
		}
		// A review or a token is answered and not stored. An eviction or a binding is stored, and answered with a Status.
		x.Changed = x.Subresource != "token" && (x.Subresource != "" || version > 0)
		return nil
	}
	baseline, err := x.baseline()
	if err != nil {
		return err
	}
	// Removing the last finalizer deletes the object, yet the reply keeps the old version.
	gone := stored.DeletionTimestamp != nil && len(stored.Finalizers) == 0 && ptr.Deref(stored.DeletionGracePeriodSeconds, 0) == 0
	same := version > 0 && version <= baseline && !gone
	if x.Verb == "delete" {
		x.Changed = !same || stored.DeletionTimestamp == nil
	} else {
		x.Changed, x.unchanged = !same, same
	}
	return nil
}

// peekBody returns a reply's body uncompressed, and leaves it for the client as it came.
func peekBody(reply *http.Response) ([]byte, error) {
	body, err := io.ReadAll(reply.Body)
	reply.Body.Close()
	reply.Body = io.NopCloser(bytes.NewReader(body))
	if err != nil || reply.Header.Get("Content-Encoding") != "gzip" {
		return body, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}
