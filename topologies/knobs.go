package topologies

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

const (
	maxWorkers         = 1000
	maxExtraNamespaces = 100
	maxReplicas        = 16
)

// Knob is a setting that a side can give after its topology's name.
type Knob struct{ Name, Values, Summary string }

// Knobs lists every knob.
func Knobs() []Knob {
	return lists.Map(knobsOf(&config.Config{}), func(k knob) Knob { return Knob{Name: k.name, Values: k.values, Summary: k.summary} })
}

// knob is a Knob bound to a field of one configuration.
type knob struct {
	name, summary string
	field
	misfit error // why it makes no sense for that configuration's shape
}

type field struct {
	values string
	get    func() string
	set    func(string) (ok bool)
}

func knobsOf(c *config.Config) []knob {
	all := slices.Collect(maps.Values(c.Controllers))
	functions := lists.Filter(all, func(own *config.Controller) bool { l := reconcilers.Of(own); return l.Executor && l.Kind == "Function" })
	merged := c.Using("function", "function-level")
	executor := needs(reconcilers.HasExecutor(*c), "it has no reconciler of the executor's")
	return []knob{
		{"workers", "workers of each Function controller", ofEach(functions, func(own *config.Controller) field { return count(&own.Workers, 1, maxWorkers) }),
			needs(len(functions) > 0, "it has no Function controller of the executor's")},
		{"queue", "every controller's queue: controller-runtime's or client-go's",
			ofEach(all, func(own *config.Controller) field { return choice(&own.Queue, "priority", "classic") }), nil},
		{"finalizer", "hold a Function until its workload is gone", ofEach(merged, func(own *config.Controller) field { return finalizer(c, own) }),
			cmp.Or(executor, needs(len(merged) > 0, "three Function controllers cannot share one finalizer"))},
		{"heal", "how a lost workload finds its Function; owns is the rejected .Owns()", ofEach(merged, heal),
			needs(len(merged) > 0 && c.OneCache(), "healing needs one Function controller, and workloads in the manager's cache")},
		{"function-namespace", "where workloads go; unset, beside their Function", namespace(&c.FunctionNamespace), executor},
		{"extra-namespaces", "empty namespaces to watch as well", count(&c.ExtraNamespaces, 0, maxExtraNamespaces), nil},
		{"owner-refs", "give workloads an owner reference, even across namespaces", toggle(&c.OwnerRefs), executor},
		{"adopt", "take over an earlier process's workloads before the start-up sweep", toggle(&c.Adopt), executor},
		{"leader-elect", "hold a lease before doing any work", toggle(&c.LeaderElect), nil},
		{"reaper", "scale idle Functions down and delete idle specialized pods", toggle(&c.Reaper), executor},
		{"teardown", "cached fails without an in-memory entry, as Fission first shipped it", choice(&c.Teardown, config.TeardownByName, config.TeardownCached), executor},
		{"wait-interval", "time between polls while a create waits for its pods", duration(&c.WaitInterval), executor},
		{"wait-timeout", "how long a create waits for its pods", duration(&c.WaitTimeout), executor},
	}
}

// setKnob's error lists what would have been valid.
func setKnob(c *config.Config, name, value string) error {
	switch k, known := lists.Find(knobsOf(c), func(k knob) bool { return k.name == name }); {
	case !known:
		return fmt.Errorf("unknown knob %q; the knobs are %s", name, strings.Join(lists.Map(Knobs(), func(k Knob) string { return k.Name }), ", "))
	case k.misfit != nil:
		having := lists.Filter(List(), func(d Description) bool { _, applies := d.Knobs[name]; return applies })
		return fmt.Errorf("knob %s does not apply to %s: %w; it applies to %s", name, c.Name, k.misfit,
			strings.Join(lists.Map(having, func(d Description) string { return d.Name }), ", "))
	case !k.set(value):
		return fmt.Errorf("knob %s cannot be %q; it takes %s", name, value, k.values)
	}
	return nil
}

func knobValues(c config.Config) map[string]string {
	values := map[string]string{}
	for _, k := range knobsOf(&c) {
		if k.misfit == nil {
			values[k.name] = k.get()
		}
	}
	return values
}

// ofEach sets a field of some controllers, and reads the last of its values in order.
func ofEach(controllers []*config.Controller, of func(*config.Controller) field) field {
	fields := lists.Map(controllers, of)
	return field{
		of(&config.Controller{}).values,
		func() string { return slices.Max(lists.Map(fields, func(f field) string { return f.get() })) },
		func(text string) bool {
			return !slices.ContainsFunc(fields, func(f field) bool { return !f.set(text) })
		},
	}
}

const terminating = "generation-or-terminating"

// passTerminating lets the events of a terminating Function through, as a finalizer needs. A predicate that the user
// wrote stays as it is.
func passTerminating(root *yamlfile.Node) {
	if knob := root.Get("knobs").Get("finalizer"); knob == nil || knob.Text != "true" {
		return
	}
	n := root.Get("controllers").Get("executor-function").Get("watches").Get("Function").Get("predicate")
	if n != nil && n.Text == "generation" && strings.HasPrefix(n.File, yamlfile.BuiltinPrefix) {
		n.Text, n.Value = terminating, terminating
	}
}

// finalizer, when false, removes the finalizer if the events of a terminating Function pass.
func finalizer(c *config.Config, own *config.Controller) field {
	f := toggle(&c.Finalizer)
	return field{f.values, f.get, func(text string) bool {
		c.KnowsFinalizer = text == "true" || own.Watches["Function"].Predicate == terminating
		return f.set(text)
	}}
}

// heal is short for the watches on a Function's objects.
func heal(c *config.Controller) field {
	names, handlers := []string{"off", "labels", "owns"}, []string{"", "function-by-labels", "owner"}
	return field{strings.Join(names, "|"), func() string { return names[max(0, slices.Index(handlers, reconcilers.Healing(c)))] }, func(text string) bool {
		kinds, predicate, i := reconcilers.Workloads()[:2], "deletes", slices.Index(names, text)
		if c.Reconciler == "function-level" {
			kinds, predicate = reconcilers.Workloads(), "deletes-and-edits"
		}
		for _, kind := range kinds {
			if delete(c.Watches, kind); i > 0 {
				c.Watches[kind] = config.Watch{Handler: handlers[i], Predicate: predicate}
			}
		}
		return i >= 0
	}}
}

func needs(met bool, reason string) error {
	if met {
		return nil
	}
	return errors.New(reason)
}

func choice[T any](target *T, allowed ...T) field {
	names := lists.Map(allowed, func(value T) string { return fmt.Sprint(value) })
	return field{strings.Join(names, "|"), func() string { return fmt.Sprint(*target) }, func(text string) (ok bool) {
		*target, ok = lists.Find(allowed, func(value T) bool { return fmt.Sprint(value) == text })
		return ok
	}}
}

func toggle(target *bool) field { return choice(target, true, false) }

func count(target *int, least, most int) field {
	return field{fmt.Sprintf("%d to %d", least, most), func() string { return strconv.Itoa(*target) }, func(text string) bool {
		n, err := strconv.Atoi(text)
		*target = n
		return err == nil && n >= least && n <= most
	}}
}

func duration(target *time.Duration) field {
	return field{"a duration, 1ms or more", func() string { return target.String() }, func(text string) bool {
		d, err := time.ParseDuration(text)
		*target = d
		return err == nil && d >= time.Millisecond
	}}
}

func namespace(target *string) field {
	return field{"a namespace's name", func() string { return *target }, func(text string) bool {
		*target = text
		return text == "" || len(validation.IsDNS1123Label(text)) == 0
	}}
}
