package wording

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

const (
	goroutines      = "goroutines/total"
	liveHeap        = "heap/live"
	watches         = "api/watches"
	reconcileErrors = "errors/total"
)

// metricNames has the metrics that an opening names unasked.
var metricNames = map[string]string{
	goroutines:          "goroutines",
	"steady/goroutines": "steady goroutines",
	liveHeap:            "live heap",
	"cpu/seconds":       "CPU time",
	"reconciles/total":  "reconciles",
	reconcileErrors:     "reconcile errors",
	"api/requests":      "API requests",
	"api/writes":        "API writes",
	"converge/p50":      "median convergence",
	"converge/p99":      "p99 convergence",
}

// classNames says what the goroutines of a class are for, where its name in the plural does not.
var classNames = map[string]string{
	"queue": "for work queues", "watch": "for watches", "manager": "for the manager", "runtime": "for the Go runtime",
	"own": "in its own code", "other": "in other libraries",
}

// leakNames says what a leak in a metric is a leak of.
var leakNames = map[string]string{goroutines: "goroutines", liveHeap: "memory"}

// sourceNames says what a metric is read from.
var sourceNames = map[string]string{
	goroutines:         "goroutine profile",
	liveHeap:           "heap profile",
	"reconciles/total": "working reconcile or work queue metrics",
	"heap/allocated":   "Go runtime metrics",
	"api/requests":     "record of API requests",
}

var settingNames = map[result.Setting]string{
	result.SettingGo:                "Go version",
	result.SettingControllerRuntime: "controller-runtime version",
	result.SettingClientGo:          "client-go version",
	result.SettingAPIServer:         "apiserver version",
	result.SettingEtcd:              "etcd version",
	result.SettingQueue:             "queue implementation",
	result.SettingGOMAXPROCS:        "GOMAXPROCS",
	result.SettingGOGC:              "GOGC",
}

// Family is the first part of a metric's name.
func Family(m result.Metric) string {
	family, _, _ := strings.Cut(m.Name, "/")
	return family
}

// Workload names a run's workload. One that is named after the file that init writes takes the name of the subject's module.
func Workload(run result.Run) string {
	if run.Workload.Name != "workload" || len(run.Sides) == 0 || run.Sides[0].Module == "" {
		return run.Workload.Name
	}
	unversioned, _, _ := module.SplitPathVersion(run.Sides[0].Module)
	return path.Base(unversioned)
}

// Name is a metric's name in plain words, if it has one.
func Name(m result.Metric) string {
	if verb, resource, ok := requestKind(m); ok {
		return "requests to " + verb + " " + resource
	}
	return metricNames[m.Name]
}

// requestKind cuts the name of a metric such as api/get/secrets.
func requestKind(m result.Metric) (verb, resource string, ok bool) {
	kind, isAPI := strings.CutPrefix(m.Name, "api/")
	verb, resource, ok = strings.Cut(kind, "/")
	return verb, resource, ok && isAPI
}

// Label names a row in plain words.
func Label(s *result.Summary, m result.Metric) string {
	name := cmp.Or(Name(m), m.Name)
	if m.Phase == result.AllPhases || len(s.Phases) == 1 {
		return name
	}
	return name + " at " + m.Phase
}

// sideList names some of the sides that are compared with the reference.
func (s summary) sideList(sides []string) string {
	if len(sides) > 1 && len(sides) == len(s.Sides)-1 {
		return "every other side"
	}
	return List(sides)
}

// Charts returns the names of the charts that a run can have.
func Charts() []string {
	return []string{"front", "forest", "waterfall", "goroutines", "heap", "heap-packages", "reconciles", "api", "latency-distribution", "latency", "timeline", "topology"}
}

// Request names a verb and a resource as kubectl does, as in "patch deployments.apps/status".
func Request(o result.Obstacle) string {
	resource := o.Resource
	switch {
	case o.Resource == "other" || o.Resource == "discovery":
		resource = "a path that is no resource"
	case o.Group != "":
		resource += "." + o.Group
	}
	return o.Verb + " " + path.Join(resource, o.Subresource)
}

// Requests names the first few, and counts the others.
func Requests(requests []result.Obstacle) string {
	return Few(lists.Map(requests, Request), "other request")
}

// Abbreviated shortens the commit that a revision starts with.
func Abbreviated(revision string) string {
	const short, full = 10, 40
	if len(revision) < full {
		return revision
	}
	return revision[:short] + revision[full:]
}

// Source says what a chart shows: the model or real programs, their commits, and the workload. objects has one number, or a range.
func Source(run result.Run, objects ...int) string {
	if run.Imported {
		return "Imported profiles."
	}
	var text string
	for _, sides := range lists.GroupBy(run.Sides, func(s result.Side) bool { return s.Model }) {
		names := lists.Map(sides, func(s result.Side) string { return strings.TrimSuffix(s.Name+" at "+Abbreviated(s.Revision), " at ") })
		switch {
		case !sides[0].Model:
			text += "Real program: " + List(names) + ". "
		case len(sides) < len(run.Sides) || sides[0].Revision != "":
			text += "A model, in reconbench " + run.Environment.Harness + ": " + List(names) + ". "
		default:
			text += "A model, not a real program, in reconbench " + run.Environment.Harness + ". "
		}
	}
	text += "Workload “" + Workload(run) + "”"
	if len(objects) == 0 || slices.Max(objects) == 0 {
		return text + "."
	}
	text += ", with "
	if slices.Min(objects) < slices.Max(objects) {
		text += fmt.Sprint(slices.Min(objects), " to ")
	}
	return text + quantity.Tabular.Count(slices.Max(objects), "object") + "."
}
