// Package settings chooses the few flags and variables that a subject file sets on top of the operator's own.
package settings

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/pod"
)

// Input is how an operator is deployed. Only Program is required.
type Input struct {
	Program   *source.Program
	Container pod.Container
	// Webhooks says that the apiserver will call the operator. Deployed says that the container is set up for that.
	Webhooks, Deployed bool
	// Replicated says that several copies run, which need their leader election.
	Replicated bool
}

// Choice is what to set. Flags and the values of Env are a subject's templates.
type Choice struct {
	Flags []string
	Env   map[string]string
	// Sets has the settings that those make.
	Sets map[Setting]bool
	// Watched are the namespaces that the operator is told to watch.
	Watched []string
}

// WebhookSwitch is the variable by which kubebuilder's projects turn their webhooks on and off.
const WebhookSwitch = "ENABLE_WEBHOOKS"

var (
	ownNamespace = regexp.MustCompile(`^(MY_)?(POD|OPERATOR|CONTROLLER|SYSTEM|RUNTIME)_NAMESPACE$`)
	watchList    = regexp.MustCompile(`^namespaces$|(watch(ed|ing)?|scope|target)namespaces?$|namespaces?towatch$`)
)

// Choose works out the choice.
func Choose(in Input) Choice {
	c := Choice{Env: map[string]string{}, Sets: map[Setting]bool{}}
	words, _ := in.Container.Arguments()
	defined, given, env := in.Program.Flags(words), flagsOf(words), in.Container.Variables()
	for _, r := range rules {
		// What the container sets comes first, since that wins over a default.
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(given)), slices.Sorted(maps.Keys(defined))) {
			if value := cmp.Or(given[name], defined[name].Default); !c.Sets[r.setting] && r.matches(name, defined[name].Type) && in.wants(r, value) {
				c.Flags, c.Sets[r.setting] = append(c.Flags, "--"+name+"="+r.value), true
			}
		}
	}
	// Without namespaces a volume is not at its own path, and only a flag that is written out can follow it.
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		_, isGiven := given[name]
		isSet := slices.ContainsFunc(c.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--"+name+"=") })
		if path := defined[name].Default; !isGiven && !isSet && in.Container.Relocate(path, "/elsewhere") != path && !strings.Contains(path, "{{") {
			c.Flags = append(c.Flags, "--"+name+"="+path)
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(env)), slices.Sorted(maps.Keys(in.Program.Variables))) {
		value, set := env[name]
		for _, r := range rules {
			if r.setting != Kubeconfig && (set || !c.Sets[r.setting]) && r.matches(name, "") && in.wants(r, value) {
				c.Env[name], c.Sets[r.setting] = r.value, true
			}
		}
		// Where there are no namespaces, the program cannot fall back on the file of its ServiceAccount.
		if !set && ownNamespace.MatchString(name) {
			c.Env[name] = "{{.Namespace}}"
		}
	}
	if _, set := env[WebhookSwitch]; !set && in.Program.Texts[WebhookSwitch] {
		c.Env[WebhookSwitch] = strconv.FormatBool(in.Webhooks)
	}
	c.Watched = slices.Compact(slices.Sorted(slices.Values(append(watchedIn(given), watchedIn(env)...))))
	return c
}

// flagsOf returns the value of each flag, which for a switch may be the word after it.
func flagsOf(words []string) map[string]string {
	flags := map[string]string{}
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if word == "--" {
			break
		}
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		if strings.HasPrefix(name, "-") {
			flags[strings.TrimLeft(name, "-")] = value
		}
	}
	return flags
}

// wants leaves alone the webhooks that the installation has set up, and the port that its readiness probe asks.
func (in Input) wants(r rule, value string) bool {
	probe := in.Container.ReadinessProbe
	switch {
	case r.setting == NoLeaderElection && in.Replicated:
		return false
	case r.setting >= WebhookCert:
		return in.Webhooks && !in.Deployed
	case probe == nil || probe.HTTPGet == nil:
		return true
	}
	return r.setting != Health && !strings.HasSuffix(":"+value, ":"+strconv.Itoa(in.Container.Port(probe.HTTPGet.Port)))
}

// watchedIn returns the namespaces that some flags or variables tell the operator to watch.
func watchedIn(settings map[string]string) (namespaces []string) {
	for name, value := range settings {
		if _, err := strconv.ParseBool(value); err != nil && watchList.MatchString(plain(name)) {
			namespaces = append(namespaces, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
		}
	}
	return lists.Filter(namespaces, func(name string) bool { return validation.IsDNS1123Label(name) == nil })
}
