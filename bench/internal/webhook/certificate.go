package webhook

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// defaultFolder is where controller-runtime looks for a certificate, under TMPDIR.
	defaultFolder = "k8s-webhook-server/serving-certs"
	// PodFolder is that folder in a Pod. Many programs have it written into them, whatever TMPDIR says.
	PodFolder = "/tmp/" + defaultFolder
)

// Certificate is the files of a server's certificate, by name, as a Secret holds them.
type Certificate map[string][]byte

// Write replaces each file in one step, because a running server reads it as soon as it changes.
func (c Certificate) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	partial := filepath.Join(dir, "..partial") // No key of a Secret starts with two dots.
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if err := os.WriteFile(partial, c[name], 0o600); err != nil {
			return err
		}
		if err := os.Rename(partial, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// Folder is where a subject whose TMPDIR is scratch finds its certificate.
func Folder(scratch string) string { return filepath.Join(scratch, defaultFolder) }

// Link makes a path that is fixed in a subject lead to a [Folder]. It replaces nothing but a link that a killed run
// left. remove takes away what it made.
func Link(fixed, folder string) (remove func(), err error) {
	fixed = filepath.Clean(fixed)
	if target, err := os.Readlink(fixed); err == nil && strings.HasSuffix(target, defaultFolder) {
		if _, err := os.Stat(target); err == nil {
			return nil, fmt.Errorf("another run is using the certificate folder %s: wait for it, or pass the subject {{.CertDir}}", fixed)
		}
		_ = os.Remove(fixed) // If it stays, making the new one fails.
	}
	var made []string
	for path := fixed; ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, path)
	}
	if err = os.MkdirAll(filepath.Dir(fixed), 0o755); err == nil {
		err = os.Symlink(folder, fixed)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("the certificate folder %s exists already: move it away, or pass the subject {{.CertDir}}", fixed)
	}
	if err != nil {
		return nil, fmt.Errorf("the certificate folder cannot be made, so pass the subject {{.CertDir}}: %w", err)
	}
	return func() {
		for _, path := range made {
			_ = os.Remove(path) // A folder that someone has put files in stays.
		}
	}, nil
}
