package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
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
