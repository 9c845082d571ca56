package plane

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	folderPrefix = "reconbench-cluster-"
	memoryDisk   = "/dev/shm"
	// memoryDiskRoom is etcd's default quota.
	memoryDiskRoom = 2 << 30
)

// folder is a temporary folder, locked for as long as its owner lives.
type folder struct {
	path string
	lock *os.File
}

func newFolder(parent string) (*folder, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	for {
		path, err := os.MkdirTemp(parent, folderPrefix)
		if err != nil {
			return nil, fmt.Errorf("cannot make a temporary folder, so check TMPDIR: %w", err)
		}
		f, err := lockFolder(path)
		if !errors.Is(err, os.ErrNotExist) && !errors.Is(err, unix.EWOULDBLOCK) {
			return f, err
		}
		// Another process swept it away before it was locked.
	}
}

func lockFolder(path string) (*folder, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		lock.Close()
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return &folder{path, lock}, nil
}

func (f *folder) remove() error {
	if f == nil {
		return nil
	}
	defer f.lock.Close()
	return os.RemoveAll(f.path)
}

// sweep removes this user's folders whose owner has died. What it cannot remove is no obstacle.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		if f, err := lockFolder(filepath.Join(parent, entry.Name())); err == nil {
			_ = f.remove()
		}
	}
}

// dataParent prefers memory for etcd, whose fsync would otherwise put the disk into every latency.
func dataParent() string {
	var disk unix.Statfs_t
	if unix.Statfs(memoryDisk, &disk) == nil && disk.Bavail*uint64(disk.Bsize) >= memoryDiskRoom && unix.Access(memoryDisk, unix.W_OK) == nil {
		return memoryDisk
	}
	return os.TempDir()
}
