package wording

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// mainCause says in a few words where most of a change comes from, or nothing if no part stands out. It prefers what
// an author can act on: a cache, a request, or the subject's own line.
func mainCause(cause *result.Cause, change float64, unit result.Unit) string {
	if cause == nil || change == 0 {
		return ""
	}
	holding := func(by string, least float64) []result.Contributor {
		return lists.First(lists.Filter(cause.Contributors, func(c result.Contributor) bool {
			return (by == "" || c.By == by) && (by == "cache" || c.Change/change >= least)
		}), 3)
	}
	signed := func(c result.Contributor) string { return c.Name + " " + prose.Signed(c.Change, unit) }
	if own := holding("processes", 0); len(own) > 0 {
		n := own[0].Objects
		return fmt.Sprint(max(n, -n), map[bool]string{true: " more process", false: " fewer process"}[n > 0], map[bool]string{true: "es"}[n*n > 1],
			", with a runtime, clients and servers each")
	}
	if caches := holding("cache", 0); len(caches) > 0 {
		return List(lists.Map(caches, cacheChange))
	}
	if requests := holding("request", 0.1); len(requests) > 0 {
		return List(lists.Map(requests, func(c result.Contributor) string {
			if len(requests) > 1 || strings.Contains(c.Line, " or ") { // Several whole paths would not fit a line.
				c.Line = strings.Join(lists.Map(strings.Split(c.Line, " or "), withoutFolder), " or ")
			}
			return signed(c) + atLine(c)
		}))
	}
	var lead, caller string
	for _, c := range slices.Backward(holding("", 0.5)) {
		switch c.By {
		case "caller":
			caller = path.Base(c.Name) + atLine(c)
		case "function":
			lead = path.Base(c.Name)
		case "class", "package":
		default:
			lead = "the " + c.By + " " + c.Name
			// Work may only have moved from one to another.
			if i := slices.IndexFunc(cause.Contributors, func(o result.Contributor) bool { return o.By == c.By && o.Change/change <= -0.5 }); i >= 0 {
				lead = List(lists.Map(holding(c.By, 0.5), signed)) + ", against " + signed(cause.Contributors[i])
			}
		}
	}
	switch spread := append(holding("class", 0.25), holding("package", 0.25)...); {
	case caller != "" && lead != "" && !strings.HasPrefix(caller, lead+" "):
		return lead + ", from " + caller
	case caller != "" || lead != "":
		return cmp.Or(caller, lead)
	case len(spread) > 0:
		return groupChange(spread[0], unit)
	case len(holding("package", 0)) > 0:
		return "no one package stands out"
	}
	return ""
}

// groupChange gives the amount of a class or a package, since that may be far from the whole change.
func groupChange(c result.Contributor, unit result.Unit) string {
	amount, more := prose.Format(math.Abs(c.Change), unit), "more"
	if c.Change < 0 {
		more = "less"
	}
	if c.By == "package" {
		return fmt.Sprintf("%s %s in the package %s", amount, more, strings.TrimPrefix(c.Name, "github.com/"))
	}
	if c.Change < 0 {
		more = "fewer"
	}
	return fmt.Sprintf("%s %s %s", amount, more, cmp.Or(classNames[c.Name], "for the "+c.Name+"s"))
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
	if c.Objects == 0 {
		if c.Change < 0 {
			more = "less"
		}
		return fmt.Sprintf("the %s cache%s holds %s %s for the same objects", c.Name, started, prose.Format(math.Abs(c.Change), result.Bytes), more)
	}
	return fmt.Sprintf("the %s cache%s holds %s", c.Name, started, prose.Count(max(c.Objects, -c.Objects), more+" object"))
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
