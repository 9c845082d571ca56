package assets

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"
)

const (
	// The index has a short time-out, so that a blocked network soon gives way to the next source.
	indexStallTimeout   = 5 * time.Second
	archiveStallTimeout = 30 * time.Second
	maxIndexSize        = 16 << 20
	maxArchiveSize      = 512 << 20
)

// releaseIndex lists archives by release and file name.
type releaseIndex struct {
	Releases map[string]map[string]struct {
		Hash     string `json:"hash"`
		SelfLink string `json:"selfLink"`
	} `json:"releases"`
}

// fetchRelease does not use controller-runtime's downloader, which cannot be cancelled, has no
// time-out, and takes the half-written files of an interrupted run for an install.
func fetchRelease(ctx context.Context, v Version, dir string) error {
	indexURL := cmp.Or(os.Getenv("RECONBENCH_RELEASE_INDEX"), crenvtest.DefaultBinaryAssetsIndexURL)
	data, err := download(ctx, indexURL, indexStallTimeout, maxIndexSize)
	if err != nil {
		return err
	}
	var index releaseIndex
	if err := yaml.Unmarshal(data, &index); err != nil {
		return fmt.Errorf("%s is no release index: %w", indexURL, err)
	}
	release, _ := v.newest(slices.Collect(maps.Keys(index.Releases)))
	archive, ok := index.Releases[release][fmt.Sprintf("envtest-%s-%s.tar.gz", release, platform)]
	if !ok {
		return fmt.Errorf("%s lists no Kubernetes %s for %s", indexURL, v, platform)
	}
	if data, err = download(ctx, archive.SelfLink, archiveStallTimeout, maxArchiveSize); err != nil {
		return err
	}
	if sum := sha512.Sum512(data); !strings.EqualFold(hex.EncodeToString(sum[:]), archive.Hash) {
		return fmt.Errorf("the SHA-512 checksum of %s is not the one in the index", archive.SelfLink)
	}
	return unpack(data, filepath.Join(dir, "bin"))
}

// download gives up when nothing has arrived for stallTimeout.
func download(ctx context.Context, url string, stallTimeout time.Duration, limit int64) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("no answer for %s", stallTimeout)) })
	defer stalled.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	var data bytes.Buffer
	for int64(data.Len()) <= limit {
		stalled.Reset(stallTimeout)
		if _, err := io.CopyN(&data, response.Body, 16<<10); errors.Is(err, io.EOF) {
			return data.Bytes(), nil
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", url, err)
		}
	}
	return nil, fmt.Errorf("%s is larger than %d MB", url, limit>>20)
}

// unpack writes only the programs we run, so no name in the archive can lead out of dir.
func unpack(archive []byte, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return fmt.Errorf("unpacking: %w", err)
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("unpacking: %w", err)
		}
		name := path.Base(header.Name)
		if header.Typeflag != tar.TypeReg || (name != apiServer && name != etcd) {
			continue
		}
		program, err := io.ReadAll(files)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), program, 0o755)); err != nil {
			return fmt.Errorf("unpacking %s: %w", name, err)
		}
	}
}
