package dumps

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

// The patterns are tied to the end of a line alone, so that whatever a log puts in front does not matter.
var (
	goroutineHeader = regexp.MustCompile(`goroutine profile: total (\d{1,12})$`)
	heapHeader      = regexp.MustCompile(`heap profile: (\d{1,18}): \d+ \[\d+: \d+\] @ heap/(\d{1,12})$`)
	goroutineRecord = regexp.MustCompile(`\b(\d{1,12})$`)
	heapRecord      = regexp.MustCompile(`\b(\d{1,15}): (\d{1,15}) \[(\d{1,15}): (\d{1,15})\]$`)
	groupedFrame    = regexp.MustCompile(`#\s+(0x[0-9a-f]+)\s+(\S.*)\+0x[0-9a-f]+\s+(\S.*):(\d{1,9})$`)
)

var errSeveral = errors.New("it holds more than one dump: save each in a folder of its own")

// groupedParser reads the debug=1 format: a header with a total, then each distinct stack with its counts.
type groupedParser struct {
	profile *profiles.Profile
	// declared and found are goroutines, or sampled objects in use.
	declared, found int64
	// addresses is the last record's stack, and reached is whether its frames have got to the end of it.
	addresses []string
	reached   bool
	trailer   bool
	// withAddresses counts the records that have a stack.
	withAddresses int
}

// ParseGrouped reads the debug=1 format. It returns neither a profile nor an error if the text has no such header.
func ParseGrouped(text string) (*profiles.Profile, error) {
	var g groupedParser
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if p, declared := groupedHeader(line); p != nil {
			if g.profile != nil {
				return nil, errSeveral
			}
			g.profile, g.declared = p, declared
		} else if g.profile != nil {
			g.read(line)
		}
	}
	switch {
	case g.profile == nil:
		return nil, nil
	case g.found > g.declared:
		return nil, errors.New("it is damaged: its stacks add up to more than its header says")
	case g.isBare():
		return nil, errors.New("it is in pprof's legacy text format, which has addresses but no function names: " +
			"convert it with go tool pprof -proto and the program's binary")
	case g.found < g.declared:
		return nil, truncated("its header promises %d, and its stacks add up to %d", g.declared, g.found)
	case g.profile.Has(profiles.InuseSpace) && !g.trailer:
		return nil, truncated("it ends before its runtime.MemStats section")
	case g.profile.Has(profiles.Goroutines) && !g.reached:
		return nil, truncated("it ends inside its last stack")
	}
	return g.profile, nil
}

// isBare reports whether several stacks came with no frame at all, as Go wrote them before version 1.9. A cut leaves
// only the last one so.
func (g *groupedParser) isBare() bool {
	return g.withAddresses > 1 && !slices.ContainsFunc(g.profile.Stacks, func(s profiles.Stack) bool { return len(s.Frames) > 0 })
}

func groupedHeader(line string) (p *profiles.Profile, declared int64) {
	if !strings.Contains(line, " profile: ") {
		return nil, 0
	}
	if m := goroutineHeader.FindStringSubmatch(line); m != nil {
		return &profiles.Profile{Types: []string{profiles.Goroutines}, Period: 1}, integer(m[1])
	}
	if m := heapHeader.FindStringSubmatch(line); m != nil {
		types := []string{profiles.AllocObjects, profiles.AllocSpace, profiles.InuseObjects, profiles.InuseSpace}
		// The header holds twice the sampling period.
		return &profiles.Profile{Types: types, Period: integer(m[2]) / 2}, integer(m[1])
	}
	return nil, 0
}

func (g *groupedParser) read(line string) {
	if counts, addresses, ok := strings.Cut(line, " @ 0x"); ok {
		g.record(counts, strings.Fields("0x"+addresses))
	} else if counts, ok := strings.CutSuffix(line, " @"); ok {
		g.record(counts, nil)
	} else if strings.HasSuffix(line, "# runtime.MemStats") {
		g.trailer = true
	} else if strings.Contains(line, "+0x") && len(g.profile.Stacks) > 0 {
		g.frame(line)
	}
}

func (g *groupedParser) record(counts string, addresses []string) {
	var values []int64
	if g.profile.Has(profiles.Goroutines) {
		if m := goroutineRecord.FindStringSubmatch(counts); m != nil {
			values = []int64{integer(m[1])}
			g.found += values[0]
		}
	} else if m := heapRecord.FindStringSubmatch(counts); m != nil {
		values = slices.Concat(g.scale(integer(m[3]), integer(m[4])), g.scale(integer(m[1]), integer(m[2])))
		g.found += integer(m[1])
	}
	if values != nil {
		g.profile.Stacks = append(g.profile.Stacks, profiles.Stack{Values: values})
		g.addresses, g.reached = addresses, len(addresses) <= 1
		g.withAddresses += min(len(addresses), 1)
	}
}

// scale turns sampled objects and bytes into estimates of all, as the runtime does for the protobuf format.
func (g *groupedParser) scale(objects, bytes int64) []int64 {
	if objects == 0 {
		return []int64{0, 0}
	}
	const most = 1 << 60
	share := profiles.SampledShare(float64(bytes)/float64(objects), g.profile.Period)
	return []int64{int64(min(float64(objects)/share, most)), int64(min(float64(bytes)/share, most))}
}

func (g *groupedParser) frame(line string) {
	m := groupedFrame.FindStringSubmatch(line)
	if m == nil {
		return
	}
	stack := &g.profile.Stacks[len(g.profile.Stacks)-1]
	stack.Frames = append(stack.Frames, profiles.NewFrame(m[2], m[3], integer(m[4])))
	// A frame's address is at or just before its entry in the stack, whose last entry, runtime.goexit, is not printed.
	pc, _ := strconv.ParseUint(m[1], 0, 64)
	for _, address := range g.addresses[max(0, len(g.addresses)-2):] {
		if end, err := strconv.ParseUint(address, 0, 64); err == nil && end-pc <= 1 {
			g.reached = true
		}
	}
}

// integer reads digits that a pattern has already matched and bounded.
func integer(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
