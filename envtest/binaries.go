package envtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/reconbench/reconbench/envtest/internal/assets"
)

const defaultVersion = "1.34"

// Source says where binaries come from when neither the environment nor the cache has them.
type Source string

// The sources of binaries.
const (
	SourceAuto     Source = "auto"     // the official release, then conda-forge
	SourceDownload Source = "download" // only the official envtest release
	SourceConda    Source = "conda"    // only conda-forge, with etcd built from its Go module
)

// BinaryOptions choose the control plane's binaries. The zero value is ready to use.
type BinaryOptions struct {
	// Version is a Kubernetes version such as "1.34" or "1.34.3". When it is empty, binaries named
	// by the environment are taken at any version, and all others at this release's default.
	Version string
	// Source defaults to RECONBENCH_BINARY_SOURCE, then to SourceAuto.
	Source Source
	// ControllerManager asks for kube-controller-manager too.
	ControllerManager bool
	// Log gets a line for each install, and for each binary that is passed over. It may be nil.
	Log io.Writer
}

// Binaries are the paths of the control plane's programs: APIServer, Etcd and ControllerManager.
type Binaries = assets.Paths

// Validate reports a bad version or source, before anything is tried.
func (o BinaryOptions) Validate() error {
	_, err := o.request()
	return err
}

// FindBinaries looks in TEST_ASSET_* and KUBEBUILDER_ASSETS, then in the caches, and otherwise
// installs from the source, into RECONBENCH_CACHE_DIR or the user's cache folder.
// Unless that is the official release, it builds etcd with Go. Its error says what was tried and what to do.
func FindBinaries(ctx context.Context, o BinaryOptions) (Binaries, error) {
	request, err := o.request()
	if err != nil {
		return Binaries{}, err
	}
	return assets.Find(ctx, request)
}

func (o BinaryOptions) request() (assets.Request, error) {
	version, err := assets.ParseVersion(cmp.Or(o.Version, defaultVersion))
	if err != nil {
		return assets.Request{}, err
	}
	source, setting := o.Source, "binary source"
	if source == "" {
		setting = "RECONBENCH_BINARY_SOURCE"
		source = cmp.Or(Source(os.Getenv(setting)), SourceAuto)
	}
	if source != SourceAuto && source != SourceDownload && source != SourceConda {
		return assets.Request{}, fmt.Errorf("unknown %s %q: use %s, %s or %s", setting, source, SourceAuto, SourceDownload, SourceConda)
	}
	if o.Log == nil {
		o.Log = io.Discard
	}
	return assets.Request{
		Version:           version,
		VersionIsDefault:  o.Version == "",
		ControllerManager: o.ControllerManager,
		Download:          source != SourceConda,
		Conda:             source != SourceDownload,
		Log:               o.Log,
	}, nil
}
