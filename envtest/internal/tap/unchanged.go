package tap

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The apiserver skips a write that changes nothing, and replies with the old resourceVersion. An
// update names that version itself. For a patch, a delete, or an update that names none, the cluster's
// revision is read first: a write that stores something always gets a higher one.
//
// Only the body need wait for that, so the apiserver checks the request's credential meanwhile.
func (x *exchange) findBaseline(r *http.Request) {
	if !x.mayStore() || x.Verb == "create" || x.Verb == "deletecollection" {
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
	if len(x.body) == 0 {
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

// mayStore is true of a write that is no dry run.
func (x *exchange) mayStore() bool {
	return x.info.IsResourceRequest && !x.query.Has("dryRun") && !x.isDryDelete() &&
		slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, x.Verb)
}

// isDryDelete reads the body, where a delete has its options.
func (x *exchange) isDryDelete() bool {
	if x.Verb != "delete" && x.Verb != "deletecollection" {
		return false
	}
	var options metav1.DeleteOptions
	return decode(x.body, &options) == nil && len(options.DryRun) > 0
}

// effect is what a write's reply says that it did. Only an update or a patch counts as unchanged.
type effect struct {
	metadata
	changed, unchanged bool
	secrets            []string
}

func (x *exchange) effectOf(reply *http.Response) (effect, error) {
	if !x.mayStore() || reply.StatusCode < http.StatusOK || reply.StatusCode >= http.StatusMultipleChoices || x.Subresource == "proxy" {
		return effect{}, nil
	}
	body, err := peekBody(reply)
	if err != nil {
		return effect{}, err
	}
	if x.Verb == "deletecollection" {
		return effect{changed: hasItems(body)}, nil
	}
	did := effect{metadata: readMetadata(body), changed: true}
	if x.Group == "" && x.Resource == "secrets" {
		did.secrets = secretValues(body)
	}
	if x.Verb == "create" {
		// A review or a token is answered and not stored. An eviction or a binding is stored, and answered with a Status.
		did.changed = x.Subresource != "token" && (x.Subresource != "" || did.version() > 0)
		return did, nil
	}
	baseline, err := x.baseline()
	// Removing the last finalizer deletes the object, yet the reply keeps the old version.
	gone := did.DeletionTimestamp != nil && len(did.Finalizers) == 0 && ptr.Deref(did.DeletionGracePeriodSeconds, 0) == 0
	same := did.version() > 0 && did.version() <= baseline && !gone
	if x.Verb == "delete" {
		did.changed = !same || did.DeletionTimestamp == nil
	} else {
		did.changed, did.unchanged = !same, same
	}
	return did, err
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
