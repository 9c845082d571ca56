package topologies

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/topologies/internal/config"
)

const (
	maxWorkers         = 1000
	maxExtraNamespaces = 100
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
	return []knob{
		{"workers", "workers of each Function controller", count(&c.Workers, 1, maxWorkers), nil},
		{"queue", "every controller's queue: controller-runtime's or client-go's", choice(&c.Queue, config.PriorityQueue, config.ClassicQueue), nil},
		{"finalizer", "hold a Function until its workload is gone", toggle(&c.Finalizer),
			needs(c.MergedFunction, "three Function controllers cannot share one finalizer")},
		{"heal", "how a lost workload finds its Function; owns is the rejected .Owns()", choice(&c.Heal, config.HealOff, config.HealLabels, config.HealOwns),
			needs(c.MergedFunction && c.OneCache, "healing needs one Function controller, and workloads in the manager's cache")},
		{"function-namespace", "where workloads go; unset, beside their Function", namespace(&c.FunctionNamespace), nil},
		{"extra-namespaces", "empty namespaces to watch as well", count(&c.ExtraNamespaces, 0, maxExtraNamespaces), nil},
		{"owner-refs", "give workloads an owner reference, even across namespaces", toggle(&c.OwnerRefs), nil},
		{"adopt", "take over an earlier process's workloads before the start-up sweep", toggle(&c.Adopt), nil},
		{"leader-elect", "hold a lease before doing any work", toggle(&c.LeaderElect), nil},
		{"reaper", "scale idle Functions down and delete idle specialized pods", toggle(&c.Reaper), nil},
		{"teardown", "cached fails without an in-memory entry, as Fission first shipped it", choice(&c.Teardown, config.TeardownByName, config.TeardownCached), nil},
		{"wait-interval", "time between polls while a create waits for its pods", duration(&c.WaitInterval), nil},
		{"wait-timeout", "how long a create waits for its pods", duration(&c.WaitTimeout), nil},
	}
}

func needs(met bool, reason string) error {
	if met {
		return nil
	}
	return errors.New(reason)
}

func choice[T ~string](target *T, allowed ...T) field {
	names := lists.Map(allowed, func(value T) string { return string(value) })
	return field{strings.Join(names, "|"), func() string { return string(*target) }, func(text string) bool {
		*target = T(text)
		return slices.Contains(names, text)
	}}
}

func toggle(target *bool) field {
	return field{"true|false", func() string { return strconv.FormatBool(*target) }, func(text string) bool {
		*target = text == "true"
		return text == "true" || text == "false"
	}}
}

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
