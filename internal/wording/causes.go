package wording

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// mainCause says in a few words where most of a change comes from, or nothing if no part stands out. It prefers what
// an author can act on: a cache, a request, or the subject's own line.
func mainCause(cause *result.Cause, change float64, unit result.Unit) string {
	if cause == nil || change == 0 {
		return ""
	}
	holding := func(by string, least float64) []result.Contributor {
		parts := slices.DeleteFunc(slices.Clone(cause.Contributors), func(c result.Contributor) bool {
			return by != "" && c.By != by || by != "cache" && c.Change/change < least
		})
		return parts[:min(len(parts), 3)]
	}
	if caches := holding("cache", 0); len(caches) > 0 {
		return List(each(caches, cacheChange))
	}
	if requests := holding("request", 0.1); len(requests) > 0 {
		return List(each(requests, func(c result.Contributor) string {
			if len(requests) > 1 { // Several whole paths would not fit a line.
				c.Line = strings.Join(each(strings.Split(c.Line, " or "), withoutFolder), " or ")
			}
			return c.Name + " " + prose.Signed(c.Change, unit) + atLine(c)
		}))
	}
	var lead, caller string
	for _, c := range slices.Backward(holding("", 0.5)) {
		switch c.By {
		case "caller":
			caller = path.Base(c.Name) + atLine(c)
		case "function":
			lead = path.Base(c.Name)
		default:
			lead = "the " + c.By + " " + c.Name
		}
	}
	if caller == "" || lead == "" || strings.HasPrefix(caller, lead+" ") {
		return cmp.Or(caller, lead)
	}
	return lead + ", from " + caller
}

// cacheChange says how the contents of a cache changed.
func cacheChange(c result.Contributor) string {
	more, started := "more", ""
	if c.Objects < 0 {
		more = "fewer"
	}
	if c.Line != "" {
		started = ", started" + atLine(c) + ","
	}
	switch objects := max(c.Objects, -c.Objects); objects {
	case 0:
		return fmt.Sprintf("the %s cache%s holds as many objects, with %s", c.Name, started, prose.Signed(c.Change, result.Bytes))
	case 1:
		return fmt.Sprintf("the %s cache%s holds 1 %s object", c.Name, started, more)
	default:
		return fmt.Sprintf("the %s cache%s holds %d %s objects", c.Name, started, objects, more)
	}
}

func withoutFolder(line string) string {
	_, file := path.Split(line)
	return file
}

func atLine(c result.Contributor) string {
	if c.Line == "" {
		return ""
	}
	return " " + At(c) + " " + c.Line
}

// At leads up to a contributor's line. That of a fall is the reference's, and may hold other code on the side.
func At(c result.Contributor) string {
	if c.Change < 0 {
		return "at the reference's"
	}
	return "at"
}
