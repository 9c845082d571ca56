package assets

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/tools/setup-envtest/remote"
	"sigs.k8s.io/controller-runtime/tools/setup-envtest/store"
	"sigs.k8s.io/controller-runtime/tools/setup-envtest/versions"

	"github.com/reconbench/reconbench/internal/lists"
)

// The index has a short time-out, so that a blocked network soon gives way to the next source.
const indexTimeout, archiveTimeout = 10 * time.Second, 15 * time.Minute

// fetchRelease takes the latest official release that matches. setup-envtest's client checks its SHA-512.
func fetchRelease(ctx context.Context, v Version, dir string) error {
	index := &remote.HTTPClient{IndexURL: os.Getenv("RECONBENCH_RELEASE_INDEX")}
	listing, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	releases, err := index.ListVersions(listing)
	if err != nil {
		return err
	}
	for _, release := range releases { // the latest first
		archive, ok := lists.Find(release.Platforms, func(p versions.PlatformItem) bool { return p.Platform == platform })
		if ok && v.Matches(release.Version) {
			return download(ctx, index, release.Version, archive, dir)
		}
	}
	return fmt.Errorf("its index lists no Kubernetes %s for %s", v, platform)
}

func download(ctx context.Context, index remote.Client, release versions.Concrete, archive versions.PlatformItem, dir string) error {
	ctx, cancel := context.WithTimeout(logr.NewContext(ctx, logr.Discard()), archiveTimeout) // The store needs a logger.
	defer cancel()
	var data bytes.Buffer
	if err := index.GetVersion(ctx, release, archive, &data); err != nil {
		return err
	}
	unpacked, item := store.NewAt(dir), store.Item{Version: release, Platform: platform}
	if err := unpacked.Add(ctx, item, &data); err != nil {
		return err
	}
	programs, _ := unpacked.Path(item) // It never fails.
	return os.Rename(programs, filepath.Join(dir, "bin"))
}
