package scaffold

import (
	"bytes"
	"context"
	"encoding/base64"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/pod"
	"github.com/reconbench/reconbench/internal/secret"
)

// concealer keeps secret values out of the generated files, which get committed, unless git has them already.
type concealer struct {
	repo *repository
	// replaced names the values that git does not have.
	replaced []string
}

func (c *concealer) value(ctx context.Context, name, value string) string {
	if value == "" || c.repo.tracks(ctx, value) {
		return value
	}
	c.replaced = append(c.replaced, name)
	if strings.HasPrefix(path.Base(name), ".docker") {
		return "{}" // The apiserver wants JSON in a registry's credentials.
	}
	return pod.Placeholder
}

func (c *concealer) secrets(ctx context.Context, all objects) {
	for _, o := range all.of("Secret") {
		// It would repeat the values.
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		data := pod.DataOf(o)
		plain, _ := o.Object["stringData"].(map[string]any)
		encoded, _ := o.Object["data"].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(data)) {
			value := c.value(ctx, o.GetName()+"/"+key, data[key])
			if _, has := plain[key]; has {
				plain[key] = value
			}
			if _, has := encoded[key]; has {
				encoded[key] = base64.StdEncoding.EncodeToString([]byte(value))
			}
		}
	}
}

func concealedNotes(replaced []string) (n notes) {
	if len(replaced) > 0 {
		n.add("Secret values that git does not have are written as %q: %s. Put in test values where the operator needs real ones.", pod.Placeholder, list(replaced))
	}
	return n
}

func (p *Project) concealSecrets(ctx context.Context) {
	p.inSamples, p.inDeployment = concealer{repo: p.repo}, concealer{repo: p.repo}
	for _, m := range p.samples {
		found, _ := m.read() // One that cannot be read is not used.
		p.inSamples.secrets(ctx, found)
	}
	d := p.deployment
	if d.manager == nil || slices.Equal(d.paths, []string{p.copyPath()}) {
		return
	}
	p.inDeployment.secrets(ctx, d.objects)
	if !d.copied {
		return
	}
	setting := func(name, value string) string {
		if !secret.Is(name, value) || strings.Contains(value, "$(") || p.namesObject(value) {
			return value
		}
		return p.inDeployment.value(ctx, name, value)
	}
	c := &d.manager.container
	for i, v := range c.Env {
		c.Env[i].Value = setting(v.Name, v.Value)
	}
	words := slices.Concat(c.Command, c.Args)
	for i, word := range words {
		flag, value := secret.Argument(words, i)
		words[i] = strings.TrimSuffix(word, value) + setting(flag, value)
	}
	c.Command, c.Args = words[:len(c.Command):len(c.Command)], words[len(c.Command):]
}

// secretNotes tell of the deployment's concealed values, if any of them is written.
func (p *Project) secretNotes() notes {
	if !p.deployment.copied {
		return nil
	}
	return concealedNotes(p.inDeployment.replaced)
}

// SampleNotes tell of the samples' concealed values, if the workload's text has any of them.
func (p *Project) SampleNotes(workload []byte) []string {
	return concealedNotes(slices.DeleteFunc(slices.Clone(p.inSamples.replaced), func(name string) bool {
		return !bytes.Contains(workload, []byte(path.Base(name)))
	}))
}

// namesObject tells the name of a Secret, or a path, from a secret.
func (p *Project) namesObject(value string) bool {
	return path.IsAbs(value) && path.Dir(value) != "/" && strings.ToLower(value) == value ||
		slices.ContainsFunc(p.deployment.objects, func(o *unstructured.Unstructured) bool { return o.GetName() == value })
}

// tracks reports whether the files that git tracks have a value, as it is or in base64.
func (r *repository) tracks(ctx context.Context, value string) bool {
	has := func(line string) bool {
		grep := exec.CommandContext(ctx, "git", "grep", "--cached", "--quiet", "--word-regexp", "--fixed-strings", "-f", "-")
		grep.Dir, grep.Stdin = r.root, strings.NewReader(line) // and not an argument, which other users can see
		return grep.Run() == nil
	}
	if has(base64.StdEncoding.EncodeToString([]byte(value))) {
		return true
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != "" && !has(line) {
			return false
		}
	}
	return true
}
