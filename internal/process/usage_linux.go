package process

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// readUsage reads the process's CPU clock, because /proc counts in ticks of 10 ms, too coarse for a short phase.
func readUsage(pid int) (Usage, error) {
	const schedulerClock = 2
	var cpu unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &cpu); err != nil {
		return Usage{}, err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return Usage{}, err
	}
	size := func(key string) (kib uint64) {
		_, rest, _ := strings.Cut(string(status), key)
		_, _ = fmt.Sscan(rest, &kib) // A process that has exited has no sizes.
		return kib << 10
	}
	return Usage{CPU: time.Duration(cpu.Nano()), PeakRSS: size("VmHWM:"), Files: size("RssFile:")}, nil
}
