package tap

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	metadataclient "k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

// fence keeps a client's writes inside some namespaces of a cluster that is someone else's.
type fence struct {
	namespaces []string
	objects    metadataclient.Interface

	mu      sync.Mutex
	refused int
	first   string
}

// check returns nil for a request that may pass. A nil fence lets all pass.
func (f *fence) check(r *http.Request, info *request.RequestInfo) *apierrors.StatusError {
	if f == nil || f.allows(r, info) {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refused++; f.first == "" {
		f.first = r.Method + " " + r.URL.Path
	}
	return apierrors.NewForbidden(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}, info.Name,
		errors.New("on an existing cluster reconbench allows only reads, and writes in "+strings.Join(f.namespaces, ", ")))
}

func (f *fence) allows(r *http.Request, info *request.RequestInfo) bool {
	for header := range r.Header {
		if header == "Upgrade" || strings.HasPrefix(header, "Impersonate-") {
			return false
		}
	}
	switch {
	// Something on the way might resolve an odd path to another than was judged here.
	case strings.TrimSuffix(r.URL.Path, "/") != strings.TrimSuffix(path.Clean(r.URL.Path), "/"):
		return false
	case info.Verb == "proxy" || slices.Contains([]string{"exec", "attach", "portforward", "proxy"}, info.Subresource):
		return false
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		return true
	case !info.IsResourceRequest:
		return false
	case info.APIGroup == "authentication.k8s.io" || info.APIGroup == "authorization.k8s.io":
		return strings.HasSuffix(info.Resource, "reviews") // questions, which store nothing
	case info.APIGroup == "" && info.Resource == "namespaces": // a Namespace is parsed as being in itself
		return false
	}
	return slices.Contains(f.namespaces, info.Namespace)
}

// versionOf stands in for etcd's revision, which is out of reach. An object that is absent has none.
func (f *fence) versionOf(ctx context.Context, info *request.RequestInfo) (uint64, error) {
	if info.Name == "" {
		return 0, nil
	}
	resource := schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	object, err := f.objects.Resource(resource).Namespace(info.Namespace).Get(ctx, info.Name, metav1.GetOptions{})
	if err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	return kube.ParseVersion(object.ResourceVersion), nil
}

// Refused returns how many requests the fence has refused, and the first of them.
func (p *Proxy) Refused() (count int, first string) {
	if p.fence == nil {
		return 0, ""
	}
	p.fence.mu.Lock()
	defer p.fence.mu.Unlock()
	return p.fence.refused, p.fence.first
}
