package topologies

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
	"github.com/reconbench/reconbench/topologies/internal/wiring"
)

// checker keeps the first reason why a wiring cannot work.
type checker struct {
	config.Config
	err error
}

func (k *checker) refuse(wrong bool, n *yamlfile.Node, format string, args ...any) {
	if wrong && k.err == nil {
		k.err = n.Errorf(format, args...)
	}
}

func (k *checker) among(n *yamlfile.Node, what, name string, valid []string) {
	k.refuse(!slices.Contains(valid, name), n, "%w", yamlfile.Unknown(what, name, valid))
}

func (k *checker) kind(n *yamlfile.Node, name string) {
	k.among(n, "kind", name, slices.Collect(maps.Keys(wiring.Kinds(k.Kinds))))
}

// entries returns those of a mapping. Each is a kind, or has a name that can stand in a metric's.
func (k *checker) entries(n *yamlfile.Node, named bool) []*yamlfile.Node {
	var own []*yamlfile.Node
	for _, entry := range cmp.Or(n, &yamlfile.Node{}).Items {
		if entry.Kind == yamlfile.Null {
			k.refuse(true, entry, "there is no %s to remove: correct the name, or write {} to add it with its defaults", entry.Key)
			continue
		}
		own = append(own, entry)
		if !named {
			k.kind(entry, entry.Key)
		}
		k.refuse(named && len(validation.IsDNS1123Label(entry.Key)) > 0, entry, "%q is not a name: use lower-case letters, digits and dashes", entry.Key)
	}
	return own
}

// complete fills in the defaults, sets the knobs, and refuses a wiring that cannot work.
func complete(root *yamlfile.Node, c *config.Config, knobs map[string]string) error {
	k := &checker{Config: *c}
	for kind, version := range c.Kinds {
		_, err := schema.ParseGroupVersion(version)
		k.refuse(err != nil, root.Get("kinds").Get(kind), "%q is not an API version, such as example.com/v1", version)
	}
	k.refuse(len(c.Controllers) == 0, root.Get("controllers"), "a topology needs a controller")
	for _, n := range k.entries(root.Get("controllers"), true) {
		k.controller(n, c.Controllers[n.Key])
	}
	for _, name := range slices.Sorted(maps.Keys(knobs)) {
		if k.err == nil {
			err := setKnob(c, name, knobs[name])
			k.refuse(err != nil, root.Get("knobs").Get(name), "%w", err)
		}
	}
	k.Config = *c
	k.refuse(c.WaitTimeout < c.WaitInterval, root.Get("knobs"), "wait-timeout (%s) must be at least wait-interval (%s)", c.WaitTimeout, c.WaitInterval)
	for _, n := range k.entries(root.Get("informers"), true) {
		k.refuse(!reconcilers.HasExecutor(*c), n, "standalone informers run in the executor's process, and there is none")
		for _, kind := range n.Get("kinds").Items {
			k.among(kind, "kind", kind.Text, reconcilers.Workloads())
		}
	}
	if len(c.Processes) == 0 {
		k.caches(*c, root.Get("caches"))
	} else {
		k.processes(root)
	}
	return k.err
}

func (k *checker) controller(n *yamlfile.Node, c *config.Controller) {
	k.among(n.Get("reconciler"), "reconciler", c.Reconciler, lists.Map(reconcilers.All(), func(l reconcilers.Logic) string { return l.Name }))
	k.refuse(n.Get("workers") != nil && (c.Workers < 1 || c.Workers > maxWorkers), n.Get("workers"), "workers must be from 1 to %d", maxWorkers)
	k.refuse(c.Resync < 0, n.Get("resync"), "resync must be above zero")
	k.refuse(len(c.Watches) == 0, n.Get("watches"), "%s watches nothing, so it would never run", n.Key)
	if l := c.RateLimit; l != nil {
		k.refuse(l.BaseDelay <= 0 || l.MaxDelay < l.BaseDelay || l.QPS < 0, n.Get("rateLimit"), "baseDelay and qps must be above zero, and maxDelay at least baseDelay")
	}
	c.Workers, c.Queue = max(c.Workers, 1), cmp.Or(c.Queue, "priority")
	for kind, w := range c.Watches {
		c.Watches[kind] = config.Watch{Handler: cmp.Or(w.Handler, "self"), Predicate: cmp.Or(w.Predicate, "all")}
	}
	own := reconcilers.Of(c).Kind
	k.refuse(own == "", n.Get("watches"), "%s needs a watch with the handler self, for the kind that it reads", n.Key)
	for _, at := range k.entries(n.Get("watches"), false) {
		w := c.Watches[at.Key]
		_, isInput := wiring.Inputs()[at.Key]
		names := cmp.Or(map[string]string{"self": at.Key, "owner": own}[w.Handler], "Function")
		k.among(at, "predicate", w.Predicate, slices.Collect(maps.Keys(reconcilers.Filters(at.Key))))
		k.refuse(names != own, at, "the handler %s gives the names of %s objects, and %s reads %s objects: choose another handler", w.Handler, names, n.Key, own)
		k.refuse(w.Handler == "users" && !isInput, at, "no Function refers to a %s: users is for Environment, ConfigMap and Secret", at.Key)
		k.refuse(w.Handler == "pool-and-users" && (at.Key != "Environment" || c.Reconciler != "function-level"), at,
			"pool-and-users is for the Environment watch of function-level, which alone takes care of pools")
	}
}

// caches holds the caches that are written at a node to the controllers of one process.
func (k *checker) caches(process config.Config, caches *yamlfile.Node) {
	for _, n := range k.entries(caches, false) {
		c := process.Caches[n.Key]
		_, err := fields.ParseSelector(c.Fields)
		k.refuse(err != nil, n.Get("fields"), "%w", err)
		k.refuse(c.Transform == "strip-data" && n.Key != "Secret" && n.Key != "ConfigMap", n, "strip-data is for Secret and ConfigMap")
		for _, name := range c.Namespaces {
			k.refuse(name != "*" && len(validation.IsDNS1123Label(name)) > 0, n.Get("namespaces"), "%q is not a namespace's name, or * for all", name)
		}
		for _, name := range slices.Sorted(maps.Keys(process.Controllers)) {
			own := process.Controllers[name]
			w, watched := own.Watches[n.Key]
			needsWhole := slices.Contains(reconcilers.Of(own).Reads, n.Key) || w.Predicate == "deletes-and-edits" ||
				n.Key == "Function" && strings.HasSuffix(w.Predicate, "-generation") ||
				n.Key == "Function" && slices.ContainsFunc(slices.Collect(maps.Values(own.Watches)), func(w config.Watch) bool { return w.Handler == "users" })
			k.refuse(c.Off && watched, n, "%s watches %s, which needs its cache: remove that watch, or leave the cache on", name, n.Key)
			k.refuse(c.MetadataOnly && needsWhole, n, "%s reads more of a %s than its metadata, so that cache cannot be metadata-only", name, n.Key)
		}
	}
}

func (k *checker) processes(root *yamlfile.Node) {
	hosts, executor := map[string]string{}, ""
	for _, n := range k.entries(root.Get("processes"), true) {
		own, replicas := k.In(n.Key), k.Processes[n.Key].Replicas
		k.refuse(len(own.Controllers) == 0, n, "the process %s has no controller", n.Key)
		k.refuse(n.Get("replicas") != nil && (replicas < 1 || replicas > maxReplicas), n, "replicas must be from 1 to %d", maxReplicas)
		for _, pattern := range n.Get("controllers").Items {
			if !slices.ContainsFunc(slices.Collect(maps.Keys(own.Controllers)), func(name string) bool { return config.Matches(pattern.Text, name) }) {
				k.among(pattern, "controller", pattern.Text, slices.Collect(maps.Keys(k.Controllers)))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(own.Controllers)) {
			k.refuse(hosts[name] != "", n, "%s is in the process %s already", name, hosts[name])
			hosts[name] = n.Key
		}
		if reconcilers.HasExecutor(own) {
			k.refuse(executor != "", n, "%s has reconcilers of the executor too, and each process would delete the other's workloads as it starts", executor)
			k.refuse(replicas > 1 && !k.LeaderElect, n, "each replica would delete the other's workloads as it starts: set the knob leader-elect")
			executor = n.Key
		}
		k.caches(own, n.Get("caches"))
		k.caches(own, cmp.Or(root.Get("caches"), &yamlfile.Node{}).Without(slices.Collect(maps.Keys(k.Processes[n.Key].Caches))...))
	}
	for _, n := range k.entries(root.Get("controllers"), true) {
		k.refuse(hosts[n.Key] == "", n, "%s is in no process: name it under processes", n.Key)
	}
}
