package plane

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	memoryDisk = "/dev/shm"
	// memoryDiskRoom is etcd's default quota.
	memoryDiskRoom = 2 << 30
)

// dataParent prefers memory for etcd, to keep the disk out of latencies. envtest also turns its fsync off.
func dataParent() string {
	var disk unix.Statfs_t
	if unix.Statfs(memoryDisk, &disk) == nil && disk.Bavail*uint64(disk.Bsize) >= memoryDiskRoom && unix.Access(memoryDisk, unix.W_OK) == nil {
		return memoryDisk
	}
	return os.TempDir()
}
