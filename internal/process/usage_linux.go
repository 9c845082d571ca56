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
	var peakKiB uint64
	if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
		if _, err := fmt.Sscan(rest, &peakKiB); err != nil {
			return Usage{}, err
		}
	}
	return Usage{CPU: time.Duration(cpu.Nano()), PeakRSS: peakKiB << 10}, nil
}
