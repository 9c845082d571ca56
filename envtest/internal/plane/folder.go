package plane

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	memoryDisk = "/dev/shm"
	// memoryDiskRoom is etcd's default quota.
	memoryDiskRoom = 2 << 30
	// grownSize is the size of etcd's database from which a plane is not worth keeping.
	grownSize = 64 << 20
)

// dataParent prefers memory for etcd, to keep the disk out of latencies. envtest also turns its fsync off.
func dataParent() string {
	var disk unix.Statfs_t
	if unix.Statfs(memoryDisk, &disk) == nil && disk.Bavail*uint64(disk.Bsize) >= memoryDiskRoom && unix.Access(memoryDisk, unix.W_OK) == nil {
		return memoryDisk
	}
	return os.TempDir()
}

// Grown reports whether etcd's database is large. That file never shrinks, and the apiserver caches the same writes.
func (p *Plane) Grown() bool {
	info, err := os.Stat(filepath.Join(p.data.Path, "member", "snap", "db"))
	return err == nil && info.Size() > grownSize
}
