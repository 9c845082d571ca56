// Package cachedir finds the folders of reconbench's cache.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// keep is how long an entry of an expiring folder stays after its last use.
const keep = 7 * 24 * time.Hour

// Path returns a folder of the cache, which may not exist.
func Path(name string) (string, error) {
	dir := os.Getenv("RECONBENCH_CACHE_DIR")
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder, so set RECONBENCH_CACHE_DIR: %w", err)
		}
		dir = filepath.Join(user, "reconbench")
	}
	return filepath.Abs(filepath.Join(dir, name))
}

// Expiring makes a folder of the cache, and clears it of the entries that have not changed for a week.
func Expiring(name string) (string, error) {
	dir, err := Path(name)
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		// The rename makes sure that a half-removed entry is never taken for a whole one.
		expired := filepath.Join(dir, ".expired-"+entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keep && os.Rename(filepath.Join(dir, entry.Name()), expired) == nil {
			_ = os.RemoveAll(expired)
		}
	}
	return dir, os.MkdirAll(dir, 0o755)
}
