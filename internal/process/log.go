package process

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// keep is how many bytes a Log holds from the start, and as many from the end.
const keep = 512 << 10

// Log collects a program's output in bounded memory: of a flood, it keeps the start and the end.
type Log struct {
	mu         sync.Mutex
	head, tail []byte
	dropped    int
}

// Write implements io.Writer and never fails.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	room := min(keep-len(l.head), len(p))
	l.head = append(l.head, p[:room]...)
	l.tail = append(l.tail, p[room:]...)
	// Trimming only at twice the size keeps a flood's cost linear.
	if len(l.tail) > 2*keep {
		l.trim()
	}
	return len(p), nil
}

func (l *Log) trim() {
	if excess := len(l.tail) - keep; excess > 0 {
		l.dropped += excess
		l.tail = l.tail[:copy(l.tail, l.tail[excess:])]
	}
}

// Bytes returns what was kept, with a line in place of what was not.
func (l *Log) Bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trim()
	var gap []byte
	if l.dropped > 0 {
		gap = fmt.Appendf(nil, "\n[reconbench left out %d bytes here]\n", l.dropped)
	}
	return slices.Concat(l.head, gap, l.tail)
}

// End returns the last lines of a log, for an error message. A Go program's crash prints its cause before
// its stacks, so that line is put in front.
func End(log []byte) string {
	const maxLines, maxWidth = 20, 400
	lines := strings.Split(string(bytes.TrimSpace(log)), "\n")
	cut := max(0, len(lines)-maxLines)
	end := lines[cut:]
	for _, line := range slices.Backward(lines[:cut]) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			end = slices.Concat([]string{line, "…"}, end)
			break
		}
	}
	for i, line := range end {
		if len(line) > maxWidth {
			end[i] = strings.ToValidUTF8(line[:maxWidth], "") + "…"
		}
	}
	return strings.Join(end, "\n")
}
