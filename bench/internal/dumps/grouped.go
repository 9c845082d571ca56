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
	goroutineHeader = regexp.MustCompile(`(?m)goroutine profile: total (\d{1,12})[ \t]*$`)
	heapHeader      = regexp.MustCompile(`(?m)heap profile: (\d{1,18}): \d+ \[\d+: \d+\] @ heap/(\d{1,12})[ \t]*$`)
	// A record counts goroutines, or the objects and bytes that are in use and then those that were ever allocated.
	groupedRecord = regexp.MustCompile(`\b(\d{1,15})(?:: (\d{1,15}) \[(\d{1,15}): (\d{1,15})\])?$`)
	groupedFrame  = regexp.MustCompile(`#\s+(0x[0-9a-f]+)\s+(\S.*)\+0x[0-9a-f]+\s+(\S.*):(\d{1,9})$`)
)

var errSeveral = errors.New("it holds more than one dump: save each in a folder of its own")

// ParseGrouped reads the debug=1 format: a header with a total, then each distinct stack with its counts. It returns
// neither a profile nor an error if the text has no such header.
func ParseGrouped(text string) (*profiles.Profile, error) {
	heaps := heapHeader.FindAllStringSubmatch(text, 2)
	headers := append(goroutineHeader.FindAllStringSubmatch(text, 2), heaps...)
	p := &profiles.Profile{Types: []string{profiles.Goroutines}, Period: 1}
	switch {
	case len(headers) == 0:
		return nil, nil
	case len(headers) > 1:
		return nil, errSeveral
	case heaps != nil:
		p.Types = []string{profiles.AllocObjects, profiles.AllocSpace, profiles.InuseObjects, profiles.InuseSpace}
		p.Period = integer(heaps[0][2]) / 2 // The header holds twice the sampling period.
	}
	_, body, _ := strings.Cut(text, headers[0][0])
	switch found, whole := readRecords(p, body); {
	case found > integer(headers[0][1]):
		return nil, errors.New("it is damaged: its stacks add up to more than its header says")
	case len(p.Stacks) > 1 && !slices.ContainsFunc(p.Stacks, func(s profiles.Stack) bool { return len(s.Frames) > 0 }):
		return nil, errors.New("it is in pprof's legacy text format, which has addresses but no function names: " +
			"convert it with go tool pprof -proto and the program's binary")
	case found < integer(headers[0][1]):
		return nil, truncated("its header promises %s, and its stacks add up to %d", headers[0][1], found)
	case heaps != nil && !strings.Contains(body, "# runtime.MemStats"):
		return nil, truncated("it ends before its runtime.MemStats section")
	case heaps == nil && !whole:
		return nil, truncated("it ends inside its last stack")
	}
	return p, nil
}

// readRecords adds the stacks to a profile. It counts their goroutines or sampled objects in use, and reports whether
// the frames of the last one get to its end.
func readRecords(p *profiles.Profile, text string) (found int64, whole bool) {
	var addresses []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if counts, stack, isRecord := strings.Cut(line+" ", " @ "); isRecord && (stack == "" || strings.HasPrefix(stack, "0x")) {
			if m := groupedRecord.FindStringSubmatch(counts); m != nil {
				values := []int64{integer(m[1])}
				if p.Has(profiles.InuseSpace) {
					values = slices.Concat(scale(integer(m[3]), integer(m[4]), p.Period), scale(integer(m[1]), integer(m[2]), p.Period))
				}
				p.Stacks, found, addresses = append(p.Stacks, profiles.Stack{Values: values}), found+integer(m[1]), strings.Fields(stack)
				whole = len(addresses) <= 1
			}
		} else if m := groupedFrame.FindStringSubmatch(line); m != nil && len(p.Stacks) > 0 {
			last := &p.Stacks[len(p.Stacks)-1]
			last.Frames = append(last.Frames, profiles.NewFrame(m[2], m[3], integer(m[4])))
			// A frame's address is at or just before its entry in the stack, whose last entry, runtime.goexit, is not printed.
			whole = whole || slices.ContainsFunc(addresses[max(0, len(addresses)-2):], func(end string) bool { return uint64(integer(end)-integer(m[1])) <= 1 })
		}
	}
	return found, whole
}

// scale turns sampled objects and bytes into estimates of all, as the runtime does for the protobuf format.
func scale(objects, bytes, period int64) []int64 {
	if objects == 0 {
		return []int64{0, 0}
	}
	const most = 1 << 60
	share := profiles.SampledShare(float64(bytes)/float64(objects), period)
	return []int64{int64(min(float64(objects)/share, most)), int64(min(float64(bytes)/share, most))}
}

// integer reads a number as Go prints it, in decimal or after 0x. Anything else is 0.
func integer(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 0, 64)
	return n
}
