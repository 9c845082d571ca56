package trial

import (
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// machineTimes is all zero where the system does not say.
func machineTimes() cpu.TimesStat {
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return cpu.TimesStat{}
	}
	return times[0]
}

// watchSteal returns a function that gives the share of the machine's CPU time that its host has taken since.
func watchSteal() func() float64 {
	began, before := time.Now(), machineTimes().Steal
	return func() float64 {
		return max(0, machineTimes().Steal-before) / (time.Since(began).Seconds() * float64(runtime.NumCPU()))
	}
}

// watchMachine returns a function that gives the share of the machine's CPU time that has been used or taken since.
func watchMachine() func() float64 {
	read := func() (busy, idle float64) {
		t := machineTimes()
		return t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal, t.Idle + t.Iowait
	}
	busyBefore, idleBefore := read()
	return func() float64 {
		busy, idle := read()
		if busy -= busyBefore; busy <= 0 {
			return 0
		}
		return busy / (busy + max(0, idle-idleBefore))
	}
}
