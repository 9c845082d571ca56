//go:build !linux

package process

import (
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func readUsage(pid int) (Usage, error) {
	times, err := (&process.Process{Pid: int32(pid)}).Times()
	if err != nil {
		return Usage{}, err
	}
	return Usage{CPU: time.Duration((times.User + times.System) * float64(time.Second))}, nil
}
