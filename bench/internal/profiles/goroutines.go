package profiles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

const workqueuePackage = "client-go/util/workqueue."

// Group is a number of goroutines with one stack.
type Group struct {
	Count int64
	Class string
	// Rows are the rows of RFC-0004's table that count them. Those rows overlap.
	Rows []string
	// Function is what they were started to do: their outermost frame that is more than a launcher.
	Function string
	// Root is their outermost function, which stays the same for a goroutine's whole life.
	Root string
	// Path is their stack. Its call is where they wait in the program's own code, if they do.
	Path Path
}

type rule struct {
	name    string
	matches func(s Stack, module string) bool
}

func calling(name string, substrings ...string) rule {
	return rule{name, func(s Stack, _ string) bool { return s.calls(substrings...) }}
}

func inPackage(name string, roots ...string) rule {
	return rule{name, func(s Stack, _ string) bool {
		return s.has(func(f *Frame) bool { return within(f.Package(), roots...) })
	}}
}

// A goroutine belongs to the first class that matches.
var classes = []rule{
	calling("worker", "processNextWorkItem"),
	calling("controller", "controller-runtime/pkg/internal/controller."),
	{"queue", func(s Stack, _ string) bool {
		return s.calls("/priorityqueue.") || s.calls(workqueuePackage) && s.calls("updateUnfinishedWorkLoop", "waitingLoop")
	}},
	calling("listener", "(*processorListener)"),
	calling("informer", "client-go/tools/cache.", "syncs.MergeChans"),
	calling("watch", "StreamWatcher", "clientStream).doRequest"),
	{"own", func(s Stack, module string) bool { return s.has(func(f *Frame) bool { return f.own(module) }) }},
	inPackage("manager", "sigs.k8s.io/controller-runtime"),
	inPackage("connection", "net", "golang.org/x/net", "google.golang.org/grpc"),
	inPackage("context", "context"),
	{"runtime", func(s Stack, _ string) bool {
		return !s.has(func(f *Frame) bool { return !f.InRuntime() && f.Package() != "os/signal" })
	}},
	{"other", func(Stack, string) bool { return true }},
}

var rows = []rule{
	calling("machinery", "internal/controller."),
	calling("workers", "processNextWorkItem"),
	calling("workqueue", "workqueue"),
	calling("reflectors", "Reflector"),
	calling("processors", "sharedProcessor"),
	calling("listeners", "processorListener"),
	calling("sources", "startEventSources"),
}

// Classes lists the classes of goroutine, each after a prefix.
func Classes(prefix string) []string { return namesOf(classes, prefix) }

// Rows lists the rows of RFC-0004's table, each after a prefix.
func Rows(prefix string) []string { return namesOf(rows, prefix) }

func namesOf(rules []rule, prefix string) []string {
	return lists.Map(rules, func(r rule) string { return prefix + r.name })
}

// Groups classifies a goroutine profile, less the goroutines that served its capture. module is the program's main
// module, if known. keptAlive says that whoever took the profile held one idle connection to the program.
func (p *Profile) Groups(module string, keptAlive bool) []Group {
	var groups []Group
	names := pathNames{}
	for i, count := range p.withoutScrape(keptAlive) {
		if count <= 0 {
			continue
		}
		stack := p.Stacks[i]
		g := Group{Count: count, Path: Path{Functions: names.of(stack), Call: stack.ownCall(module), Amount: float64(count)}}
		g.Function, g.Root = stack.entry()
		matches := func(r rule) bool { return r.matches(stack, module) }
		g.Class = classes[slices.IndexFunc(classes, matches)].name
		g.Rows = namesOf(lists.Filter(rows, matches), "")
		groups = append(groups, g)
	}
	return groups
}

// withoutScrape returns each stack's count. It takes away one goroutine at most for each of three roles,
// so it cannot hide a leak, and none of the three runs a handler of the subject's.
func (p *Profile) withoutScrape(keptAlive bool) []int64 {
	column := slices.Index(p.Types, Goroutines)
	if column < 0 {
		return nil
	}
	counts := lists.Map(p.Stacks, func(s Stack) int64 { return s.Values[column] })
	dropOne := func(matches func(Stack) bool) (dropped Stack) {
		for i, s := range p.Stacks {
			if counts[i] > 0 && matches(s) {
				counts[i]--
				return s
			}
		}
		return Stack{}
	}
	const serve = "net/http.(*conn).serve"
	if writer := dropOne(func(s Stack) bool { return s.calls("runtime/pprof.writeGoroutine") }); writer.calls(serve) {
		dropOne(func(s Stack) bool {
			// The request's reader was started a moment ago. Until it first runs, some formats give it no frame.
			unstarted := len(s.Frames) == 0 || s.Frames[0].Function == "runtime.goexit"
			return unstarted || s.calls("net/http.(*connReader).backgroundRead", "net/http.(*connReader).startBackgroundRead")
		})
	}
	if keptAlive {
		dropOne(func(s Stack) bool { return s.calls(serve) && !s.calls("ServeHTTP") })
	}
	return counts
}

func (s Stack) entry() (function, root string) {
	var outermost *Frame
	for _, f := range slices.Backward(s.Frames) {
		if f.isRuntimeOrWrapper() {
			continue
		}
		outermost = cmp.Or(outermost, f)
		if !f.launcher() {
			return f.enclosing(), outermost.Function
		}
	}
	if outermost == nil {
		return "runtime", "runtime"
	}
	return outermost.enclosing(), outermost.Function
}

func (f *Frame) launcher() bool {
	return within(f.Package(), "sync", "internal/sync", "golang.org/x/sync", "k8s.io/apimachinery/pkg/util/wait") ||
		// Once inlined, a launcher's closure is named after its caller, and only its file identifies it.
		strings.Contains(f.File, "/pkg/util/wait/") || strings.HasSuffix(f.File, "sync/waitgroup.go") ||
		strings.HasSuffix(f.Function, "(*runnableGroup).reconcile.func1")
}
