package dumps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

var (
	tracebackHeader = regexp.MustCompile(`\bgoroutine (\d{1,18})(?: gp=\S+ m=\S+(?: mp=\S+)?)? \[.*\](?: \{.*\})?:$`)
	arguments       = regexp.MustCompile(`^\([0-9a-fx?{}, ._]*\)$`)
	location        = regexp.MustCompile(`(\S*(?:\.[a-z]+|>|\?)):(\d{1,9})(?: \+0x[0-9a-f]+)?(?: fp=\S+ sp=\S+ pc=\S+)?$`)
)

const quitSignal = "SIGQUIT: quit"

// tracebackParser reads the debug=2 format, which is also what a process prints on SIGQUIT: one stack a goroutine.
type tracebackParser struct {
	stacks []profiles.Stack
	seen   map[int64]bool
	// id is the goroutine being read, and open is whether it still lacks its last line.
	id   int64
	open bool
	// function is a call whose location has not come yet, and creator is whether it is the "created by" one.
	function string
	creator  bool
}

// parseTraceback returns neither a profile nor an error if the text has no goroutine.
func parseTraceback(text string) (*profiles.Profile, error) {
	// What a log holds before the signal, such as the stack of a recovered panic, is no part of the dump.
	_, dump, quit := strings.Cut(text, quitSignal)
	if quit {
		text = dump
	}
	t := tracebackParser{seen: map[int64]bool{}}
	var failure error
	last := ""
	for line := range strings.Lines(text) {
		last = line
		if err := t.read(strings.TrimSpace(line)); failure == nil {
			failure = err
		}
	}
	switch {
	case len(t.seen) == 0:
		return nil, nil
	case !t.seen[1] && !quit:
		return nil, unrelatedError("it has no goroutine 1, so it is truncated, or is a panic's stack and not a dump of all goroutines")
	case !t.seen[1]:
		return nil, truncated("it has no goroutine 1")
	case failure != nil:
		return nil, failure
	case t.open:
		return nil, truncated("it ends inside goroutine %d", t.id)
	case cutShort(last):
		return nil, truncated("it ends in the middle of a line")
	}
	// A SIGQUIT dump shows the runtime's own goroutines, which no profile counts.
	stacks := slices.DeleteFunc(t.stacks, func(s profiles.Stack) bool {
		return len(s.Frames) > 0 && !slices.ContainsFunc(s.Frames, func(f *profiles.Frame) bool { return !f.InRuntime() })
	})
	return &profiles.Profile{Types: []string{profiles.Goroutines}, Period: 1, Stacks: stacks}, nil
}

// cutShort reports whether a text's last line, with no line end, is the start of a header or lacks its offset.
func cutShort(line string) bool {
	if strings.HasSuffix(line, "\n") || strings.TrimSpace(line) == "" {
		return false
	}
	fields := strings.Fields(line)
	header, word := "goroutine", fields[len(fields)-1]
	return strings.Contains(line, header+" ") || strings.HasPrefix(header, word) ||
		location.MatchString(strings.TrimSpace(line)) && !strings.Contains(line, " +0x")
}

func (t *tracebackParser) read(line string) error {
	if strings.HasSuffix(line, ":") {
		if m := tracebackHeader.FindStringSubmatch(line); m != nil {
			return t.start(integer(m[1]))
		}
	}
	if !t.open {
		return nil
	}
	if _, creator, ok := strings.Cut(line, "created by "); ok {
		t.function, t.creator = creator, true
	} else if i := strings.LastIndex(line, "("); i > 0 && arguments.MatchString(line[i:]) {
		t.function = line[strings.LastIndexAny(line[:i], " \t")+1 : i]
	} else if t.function != "" {
		if m := location.FindStringSubmatch(line); m != nil {
			t.frame(profiles.NewFrame(t.function, m[1], integer(m[2])))
		}
	}
	return nil
}

func (t *tracebackParser) start(id int64) error {
	// Goroutine 0 is a thread's own stack.
	if id == 0 {
		t.open = false
		return nil
	}
	var err error
	if t.seen[id] {
		err = errSeveral
	} else if t.open && t.id != 1 && !t.system() {
		err = truncated("goroutine %d has no end", t.id)
	}
	t.seen[id], t.id, t.open, t.function, t.creator = true, id, true, "", false
	t.stacks = append(t.stacks, profiles.Stack{Values: []int64{1}})
	return err
}

// system reports whether the last goroutine is one that the runtime started, whose creator it may not print.
func (t *tracebackParser) system() bool {
	frames := t.stacks[len(t.stacks)-1].Frames
	return len(frames) > 0 && frames[len(frames)-1].InRuntime()
}

// frame adds a frame. A goroutine ends with the location of its creator, or for the first one with main.main.
func (t *tracebackParser) frame(f *profiles.Frame) {
	if !t.creator {
		stack := &t.stacks[len(t.stacks)-1]
		stack.Frames = append(stack.Frames, f)
	}
	t.open = !t.creator && (t.id != 1 || f.Function != "main.main")
	t.function = ""
}
