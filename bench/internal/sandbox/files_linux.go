package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// system is what an image would hold, and devices are those that a container has.
var (
	system  = []string{"/bin", "/etc", "/gnu", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/proc", "/sbin", "/snap", "/sys", "/usr"}
	devices = []string{"/dev/fd", "/dev/full", "/dev/null", "/dev/random", "/dev/stderr", "/dev/stdin", "/dev/stdout", "/dev/urandom", "/dev/zero"}
)

// visible returns the paths that the subject may read, with the targets of their links, and none that lies in another.
func (o *Options) visible() []string {
	var paths []string
	for _, path := range slices.Concat(system, o.Reads) {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			paths = append(paths, path, target)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(all), func(path string) bool {
		return slices.ContainsFunc(all, func(outer string) bool { return strings.HasPrefix(path, outer+"/") })
	})
}

// imitatePod makes the new namespaces look like a Pod. The root is a folder of the trial's, so the subject can write
// anywhere but in what is shown of this machine.
func (o *Options) imitatePod() error {
	root := Root(o.Scratch)
	if err := errors.Join(raiseLoopback(), unix.Sethostname([]byte(o.Hostname)), o.writeBasics(root)); err != nil {
		return err
	}
	if err := errors.Join(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""), unix.Mount(root, root, "", unix.MS_BIND, "")); err != nil {
		return fmt.Errorf("mounting its root: %w", err)
	}
	for _, path := range slices.Concat(devices, o.visible()) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(root+path), 0o755), o.show(root, path)); err != nil {
			return fmt.Errorf("showing it %s: %w", path, err)
		}
	}
	if err := unix.Mount(o.Scratch, root+o.Scratch, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("mounting its scratch folder: %w", err)
	}
	if err := errors.Join(os.Chdir(root), unix.PivotRoot(".", ".")); err != nil {
		return fmt.Errorf("changing its root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	// Container runtimes too let anybody bind a low port.
	return errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request), os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0))
}

func (o *Options) writeBasics(root string) error {
	var errs []error
	for _, dir := range []string{"/dev/shm", "/etc", "/tmp", "/var/tmp", o.Scratch} {
		errs = append(errs, os.MkdirAll(root+dir, 0o755))
	}
	for name, text := range map[string]string{
		"hosts":         "127.0.0.1 localhost " + o.Hostname + "\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
		"resolv.conf":   fmt.Sprintf("nameserver 127.0.0.1\nsearch %s.svc.cluster.local svc.cluster.local cluster.local\n", o.Namespace),
	} {
		errs = append(errs, os.WriteFile(filepath.Join(root, "etc", name), []byte(text), 0o644))
	}
	return errors.Join(errs...)
}

// show mounts a path of this machine read-only in the root. What the root has already wins: where both have a folder,
// the entries are shown one by one, so that a volume can lie anywhere.
func (o *Options) show(root, path string) error {
	info, err := os.Lstat(path)
	if err != nil || path == o.Scratch {
		return nil //nolint:nilerr // What the user cannot see, the subject cannot either.
	}
	target := root + path
	own, err := os.Lstat(target)
	switch {
	case err == nil && own.IsDir() && info.IsDir():
		entries, _ := os.ReadDir(path) // as above
		for _, entry := range entries {
			// Another program may remove one meanwhile.
			if err := o.show(root, filepath.Join(path, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	case err == nil:
		return nil
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := os.Readlink(path)
		return errors.Join(err, os.Symlink(link, target))
	case info.IsDir():
		err = os.Mkdir(target, 0o755)
	default:
		err = os.WriteFile(target, nil, 0o644)
	}
	if err == nil {
		err = unix.Mount(path, target, "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err != nil {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// landlock lets the calling thread read what namespaces would show, and write to the scratch folder.
func (o *Options) landlock() error {
	const (
		readFile = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
		anyFile  = readFile | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	)
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return errno
	}
	// The first version knows 13 rights, and the next two add one each.
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: 1<<(12+min(version, 3)) - 1}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(rules))
	allow := func(rights uint64, paths ...string) {
		for _, path := range paths {
			fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
			if err != nil {
				continue
			}
			rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & attributes.Handled_access_fs, Parent_fd: int32(fd)}
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				rule.Allowed_access &= anyFile
			}
			// A rule that fails only leaves its path closed.
			_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
			_ = unix.Close(fd)
		}
	}
	allow(readFile|unix.LANDLOCK_ACCESS_FS_READ_DIR, o.visible()...)
	allow(anyFile, devices...)
	allow(attributes.Handled_access_fs, o.Scratch)
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
