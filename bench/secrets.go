package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/internal/secret"
)

// readPublic gives every side what any of them publishes, so that none hides a word that another shows.
func (o Options) readPublic(ctx context.Context) {
	public, repositories := &secret.Public{}, map[string]bool{}
	for i, side := range o.Sides {
		dir := side.Dir
		if side.Revision != nil {
			dir = side.Revision.root
		}
		if dir != "" && !repositories[dir] {
			repositories[dir] = true
			public.AddTracked(ctx, dir)
		}
		if source := side.source(side.describe().Module); source.Root != "" {
			public.AddSource(ctx, source.Root)
		}
		public.AddJSON(side.crdsOver(o.Plan.CRDs))
		o.Sides[i].public = public
	}
}

// digestKey comes from the inputs, with their secrets, so that shards and resumed runs have the same digests. It allows no
// guess that the stored hashes of those inputs do not. An existing cluster may have other secrets, and so gets a random key.
func (o Options) digestKey() []byte {
	if o.Existing != nil {
		return []byte(rand.Text())
	}
	key := sha256.New()
	for _, side := range o.Sides {
		key.Write(side.recipeText())
	}
	_ = o.Plan.Print(key) // A hash takes any write.
	return key.Sum(nil)
}

// useStandIns makes the plan one that may be shared, and of which nothing need be hidden.
func (r *runner) useStandIns() error {
	public := r.Sides[0].public
	plan, err := r.Plan.WithStandIns(public)
	if err != nil {
		return err
	}
	if plan != r.Plan {
		fmt.Fprintln(r.Log, "Secret values of the workload that git does not track are replaced by stand-ins, so that a finding can be shared.")
	}
	var text strings.Builder
	err = plan.Print(&text)
	public.Add(text.String())
	r.Plan = plan
	r.digestKey = r.Options.digestKey()
	return err
}

// secretsOf returns the secret values of a launch, each with the name to write in its place.
func (s Subject) secretsOf(launch trial.Launch, env map[string]string, place trial.Place) map[string]string {
	names := map[string]string{}
	add := func(setting, value, shown string) {
		found := slices.DeleteFunc(secret.In(setting, value), s.public.Has)
		if slices.Contains(s.Secrets, setting) {
			found = append(found, value, strings.TrimSpace(value))
		}
		for _, value := range found {
			// Requests and objects are told apart by the namespace, and a path that the harness made is only a path.
			if value != place.Namespace && (place.Scratch == "" || !strings.HasPrefix(value, place.Scratch)) {
				names[value] = shown
			}
		}
	}
	// In order, so that a value that two settings share gets the same name in every trial.
	for _, name := range slices.Sorted(maps.Keys(launch.Files)) {
		add(name, launch.Files[name], name)
	}
	for _, m := range place.Container.Mounts() {
		for _, name := range slices.Sorted(maps.Keys(m.Files)) {
			add(path.Base(name), m.Files[name], path.Base(name))
		}
	}
	for i := 1; i < len(launch.Command); i++ {
		flag, value := secret.Argument(launch.Command, i)
		add(flag, value, cmp.Or(flag, "argument"))
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(place.Container.Variables())), slices.Sorted(maps.Keys(s.Env))) {
		add(name, env[name], "$"+name)
	}
	for _, token := range []string{launch.Ready.Token, launch.Metrics.Token, launch.Pprof.Token} {
		names[token] = "token"
	}
	return names
}

// settings returns the names that Secrets may hold: variables, flags and files.
func (s Subject) settings() []string {
	container := s.container()
	args, _ := container.Arguments()
	names := slices.Concat(slices.Collect(maps.Keys(s.Env)), slices.Collect(maps.Keys(container.Variables())), slices.Collect(maps.Keys(s.Files)))
	for _, word := range slices.Concat(s.Run, args) {
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "-") {
			names = append(names, flag)
		}
	}
	return names
}

// RecordedCommand is Command as a result stores it, without the values of the plan's secret parameters.
func (o Options) RecordedCommand() []string {
	command := slices.Clone(o.Command)
	for i, word := range command {
		pair, joined := strings.CutPrefix(word, "--set=")
		if name, value, _ := strings.Cut(pair, "="); (joined || i > 0 && command[i-1] == "--set") && slices.Contains(o.Plan.SecretParams, name) {
			command[i] = strings.TrimSuffix(word, value) + secret.Hidden
		}
	}
	return command
}
