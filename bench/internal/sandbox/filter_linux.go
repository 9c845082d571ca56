package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The offsets in the kernel's seccomp_data.
const numberAt, archAt, argumentsAt = 0, 4, 16

// installFilter has the calling thread's network calls wait for an answer on the file that it returns.
func installFilter(kind Kind) (*os.File, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, errors.New("there is no seccomp filter for " + runtime.GOARCH)
	}
	raw, err := bpf.Assemble(filter(kind, arch))
	if err != nil {
		return nil, err
	}
	program := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	// Without SPEC_ALLOW, older kernels slow a filtered process down.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	// Go polls a file that does not block, and can then close it while it waits.
	file := os.NewFile(fd, "seccomp")
	return file, unix.SetNonblock(int(fd), true)
}

func filter(kind Kind, arch uint32) []bpf.Instruction {
	allow, ask := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}, bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	absent := bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	load := func(at uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: at, Size: 4} }
	unless := func(value uint32) bpf.Instruction { return bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: 1} }
	when := func(value uint32) bpf.Instruction { return bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipFalse: 1} }
	program := []bpf.Instruction{
		load(archAt), unless(arch), absent,
		load(numberAt), when(unix.SYS_CONNECT), ask, when(unix.SYS_BIND), ask,
	}
	if kind == Namespaces {
		return append(program, allow)
	}
	// These can send to an address without connecting to it. The sixth argument of sendto is the address's length.
	return append(program,
		when(unix.SYS_IO_URING_SETUP), absent, when(unix.SYS_SENDMSG), ask, when(unix.SYS_SENDMMSG), ask,
		unless(unix.SYS_SENDTO), allow, load(argumentsAt+5*8), unless(0), ask, allow)
}

// call and verdict are the kernel's seccomp_notif and seccomp_notif_resp.
type call struct {
	id        uint64
	thread, _ uint32
	number, _ int32
	_         uint64
	arguments [6]uint64
}

type verdict struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// answerCalls decides each filtered call of the subject's, until the listener is closed.
func answerCalls(listener *os.File, n *network) {
	raw, err := listener.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(fd uintptr) bool { // It ends only by being closed.
		for hasCall(fd) {
			var c call
			if _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&c))); errno != 0 {
				continue // A signal has interrupted the call.
			}
			v := verdict{id: c.id, errno: -int32(c.decide(n))}
			if v.errno == 0 {
				v.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
			}
			_, _, _ = unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&v))) // as above
		}
		return false
	})
}

func hasCall(fd uintptr) bool {
	for {
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, 0); !errors.Is(err, unix.EINTR) && ready[0].Revents&unix.POLLERR == 0 {
			return ready[0].Revents&unix.POLLIN != 0
		}
	}
}

// decide returns 0 to let a call go on. It redirects one by changing the address in the caller's memory.
func (c call) decide(n *network) unix.Errno {
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", c.thread), os.O_RDWR, 0)
	switch {
	case err != nil && n.Kind == Namespaces:
		return 0 // The namespace stops it, though unrecorded.
	case err != nil:
		return unix.EACCES
	}
	defer memory.Close()
	a := c.arguments
	switch c.number {
	case unix.SYS_BIND, unix.SYS_CONNECT:
		return redirect(n, memory, a[1], a[2], c.number == unix.SYS_BIND)
	case unix.SYS_SENDTO:
		return redirect(n, memory, a[4], a[5], false)
	case unix.SYS_SENDMSG:
		a[2] = 1
	}
	// Each message's header starts with its address and that one's length.
	const headerSize, maxMessages = 64, 1024
	for i := range min(a[2], maxMessages) {
		var header [12]byte
		if _, err := memory.ReadAt(header[:], int64(a[1]+i*headerSize)); err != nil {
			return unix.EFAULT
		}
		if errno := redirect(n, memory, binary.NativeEndian.Uint64(header[:]), uint64(binary.NativeEndian.Uint32(header[8:])), false); errno != 0 {
			return errno
		}
	}
	return 0
}

// redirect applies the network's rules to the sockaddr at a place in memory.
func redirect(n *network, memory *os.File, at, size uint64, binding bool) unix.Errno {
	if at == 0 || uint32(size) == 0 {
		return 0
	}
	address := make([]byte, unix.SizeofSockaddrAny)
	if _, err := memory.ReadAt(address[:min(int(uint32(size)), len(address))], int64(at)); err != nil {
		return unix.EFAULT
	}
	var host []byte
	switch binary.NativeEndian.Uint16(address) {
	case unix.AF_NETLINK, unix.AF_UNSPEC:
		return 0
	case unix.AF_UNIX:
		return redirectUnix(n, address[2:], binding)
	case unix.AF_INET:
		host, size = address[4:8], 8
	case unix.AF_INET6:
		host, size = address[8:24], 24
	default:
		return unix.EACCES
	}
	ip, _ := netip.AddrFromSlice(host)
	wanted := netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(address[2:]))
	to := n.bind
	if !binding {
		to = n.connect
	}
	given, open := to(wanted)
	switch {
	case !open && binding:
		return unix.EADDRNOTAVAIL
	case !open, ip.Is4() && !given.Addr().Is4():
		return unix.ECONNREFUSED
	case given == wanted:
		return 0
	}
	whole := given.Addr().As16()
	copy(host, whole[len(whole)-len(host):])
	binary.BigEndian.PutUint16(address[2:], given.Port())
	if _, err := memory.WriteAt(address[:size], int64(at)); err != nil {
		return unix.EACCES
	}
	return 0
}

func redirectUnix(n *network, name []byte, binding bool) unix.Errno {
	// An abstract socket's name starts with a zero, and any name ends at the next.
	path, _, _ := strings.Cut(string(name[1:]), "\x00")
	if !n.allowsUnix(string(name[:1])+path, binding) {
		return unix.ECONNREFUSED
	}
	return 0
}
