package trial

import (
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// watchSteal returns a function that gives the share of the machine's CPU time that its host has taken
// since. It is 0 where the system does not say.
func watchSteal() func() float64 {
	read := func() float64 {
		times, err := cpu.Times(false)
		if err != nil || len(times) == 0 {
			return 0
		}
		return times[0].Steal
	}
	began, before := time.Now(), read()
	return func() float64 {
		return max(0, read()-before) / (time.Since(began).Seconds() * float64(runtime.NumCPU()))
	}
}
