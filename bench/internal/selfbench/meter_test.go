package selfbench

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	sampleInterval = 100 * time.Millisecond
	// samplesPerSearch spaces out the searches for new processes, which read the name of every one on the machine.
	samplesPerSearch = 10
)

// cpu is CPU time in seconds.
type cpu struct{ harness, controlPlane float64 }

type sample struct {
	at time.Time
	cpu
}

// meter follows a command's harness, apiservers and etcds from outside. The resource usage that a wait reports would
// not do: it adds a process's children to it.
type meter struct {
	command  int32
	harness  int32
	seconds  map[int32]float64 // of each process found; one that has ended keeps its last reading
	samples  []sample
	peakSize uint64 // the harness's largest resident size
}

// watch samples until done is closed.
func watch(command int, done <-chan struct{}) *meter {
	m := &meter{command: int32(command), seconds: map[int32]float64{}}
	for ticks := time.Tick(sampleInterval); ; {
		if len(m.samples)%samplesPerSearch == 0 {
			m.search()
		}
		m.sample()
		select {
		case <-ticks:
		case <-done:
			return m
		}
	}
}

// search ignores errors, as sample does: processes come and go.
func (m *meter) search() {
	pids, _ := process.Pids()
	for _, pid := range pids {
		p := &process.Process{Pid: pid}
		name, _ := p.Name()
		if _, known := m.seconds[pid]; known || !slices.Contains([]string{"reconbench", "kube-apiserver", "etcd"}, name) {
			continue
		}
		switch parent, _ := p.Ppid(); {
		case name == "reconbench" && m.harness == 0 && m.started(p):
			m.harness, m.seconds[pid] = pid, 0
		case name != "reconbench" && m.harness != 0 && parent == m.harness:
			m.seconds[pid] = 0
		}
	}
}

// started reports whether a process is the command or stems from it, and is no subject.
func (m *meter) started(p *process.Process) bool {
	if args, _ := p.CmdlineSlice(); len(args) < 2 || args[1] != "run" {
		return false
	}
	pid := p.Pid
	for pid > 1 && pid != m.command {
		pid, _ = (&process.Process{Pid: pid}).Ppid()
	}
	return pid == m.command
}

func (m *meter) sample() {
	s := sample{at: time.Now()}
	for pid := range m.seconds {
		if times, err := (&process.Process{Pid: pid}).Times(); err == nil {
			m.seconds[pid] = max(m.seconds[pid], times.User+times.System)
		}
		if pid == m.harness {
			s.harness = m.seconds[pid]
		} else {
			s.controlPlane += m.seconds[pid]
		}
	}
	m.samples = append(m.samples, s)
	if m.harness != 0 {
		m.peakSize = max(m.peakSize, residentPeak(m.harness))
	}
}

// residentPeak falls back on the present size where the system keeps no peak.
func residentPeak(pid int32) uint64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if _, rest, found := bytes.Cut(status, []byte("VmHWM:")); found {
		var kiB uint64
		_, _ = fmt.Sscan(string(rest), &kiB)
		return kiB << 10
	}
	if memory, err := (&process.Process{Pid: pid}).MemoryInfo(); err == nil {
		return memory.RSS
	}
	return 0
}

// until returns the CPU time at the first sample from a moment on.
func (m *meter) until(moment time.Time) cpu {
	i, _ := slices.BinarySearchFunc(m.samples, moment, func(s sample, t time.Time) int { return s.at.Compare(t) })
	return m.samples[min(i, len(m.samples)-1)].cpu
}
