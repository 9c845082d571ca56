package dumps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/internal/lists"
)

var (
	tracebackHeader = regexp.MustCompile(`(?m)goroutine (\d{1,18})(?: gp=\S+ m=\S+(?: mp=\S+)?)? \[.*\](?: \{.*\})?:[ \t]*$`)
	arguments       = regexp.MustCompile(`^\([0-9a-fx?{}, ._]*\)$`)
	location        = regexp.MustCompile(`(\S*(?:\.[a-z]+|>|\?)):(\d{1,9})(?: \+0x[0-9a-f]+)?(?: fp=\S+ sp=\S+ pc=\S+)?$`)
)

// parseTraceback reads the debug=2 format, which is also what a process prints on SIGQUIT: one stack a goroutine. It
// returns neither a profile nor an error if the text has no goroutine.
func parseTraceback(text string) (*profiles.Profile, error) {
	// What a log holds before the signal, such as the stack of a recovered panic, is no part of the dump.
	_, dump, quit := strings.Cut(text, "SIGQUIT: quit")
	if quit {
		text = dump
	}
	ids := lists.Map(tracebackHeader.FindAllStringSubmatch(text, -1), func(header []string) int64 { return integer(header[1]) })
	switch {
	case len(ids) == 0:
		return nil, nil
	case !slices.Contains(ids, 1) && !quit:
		return nil, unrelatedError("it has no goroutine 1, so it is truncated, or is a panic's stack and not a dump of all goroutines")
	case !slices.Contains(ids, 1):
		return nil, truncated("it has no goroutine 1")
	case cutShort(text[strings.LastIndex(text, "\n")+1:]):
		return nil, truncated("it ends in the middle of a line")
	}
	p, seen := &profiles.Profile{Types: []string{profiles.Goroutines}, Period: 1}, map[int64]bool{}
	for i, body := range tracebackHeader.Split(text, -1)[1:] {
		frames, whole := readStack(body, ids[i] == 1)
		// A SIGQUIT dump shows the runtime's own goroutines, which no profile counts. It may not print their creator.
		system := len(frames) > 0 && !slices.ContainsFunc(frames, func(f *profiles.Frame) bool { return !f.InRuntime() })
		switch {
		case ids[i] == 0: // a thread's own stack
		case seen[ids[i]]:
			return nil, errSeveral
		case !whole && (i == len(ids)-1 || ids[i] != 1 && (len(frames) == 0 || !frames[len(frames)-1].InRuntime())):
			return nil, truncated("goroutine %d has no end", ids[i])
		case !system:
			p.Stacks = append(p.Stacks, profiles.Stack{Frames: frames, Values: []int64{1}})
		}
		seen[ids[i]] = true
	}
	return p, nil
}

// cutShort reports whether what follows the last line end is the start of a header, or a location without its offset.
func cutShort(line string) bool {
	const header = "goroutine "
	words := strings.Fields(line)
	return len(words) > 0 && (strings.Contains(line, header) || strings.HasPrefix(header, words[len(words)-1]) ||
		location.MatchString(strings.TrimSpace(line)) && !strings.Contains(line, " +0x"))
}

// readStack reads up to a goroutine's end, which is the location of its creator, or for the first one main.main.
func readStack(text string, first bool) (frames []*profiles.Frame, whole bool) {
	// function is a call whose location has not come yet.
	function, isCreator := "", false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if _, creator, ok := strings.Cut(line, "created by "); ok {
			function, isCreator = creator, true
		} else if i := strings.LastIndex(line, "("); i > 0 && arguments.MatchString(line[i:]) {
			function = line[strings.LastIndexAny(line[:i], " \t")+1 : i]
		} else if at := location.FindStringSubmatch(line); at != nil && function != "" {
			if !isCreator {
				frames = append(frames, profiles.NewFrame(function, at[1], integer(at[2])))
			}
			if isCreator || first && function == "main.main" {
				return frames, true
			}
			function = ""
		}
	}
	return frames, false
}
