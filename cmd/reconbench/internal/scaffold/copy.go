package scaffold

import (
	"bytes"
	"context"
	"encoding/base64"
	"maps"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/pod"
	"github.com/reconbench/reconbench/internal/kustomize"
)

// CopyName is the file that keeps manifests which are not in the repository.
const CopyName = "deploy.yaml"

func (p *Project) copyPath() string { return path.Join(p.dir, Dir, CopyName) }

// NeedsCopy reports whether the subject reads the file [CopyName], which [Project.Copy] makes.
func (p *Project) NeedsCopy() bool { return p.deployment.copied }

// Copy returns what a trial takes from the deployment, and the manager for a later init.
func (p *Project) Copy() (File, error) {
	d := p.deployment
	out := bytes.NewBufferString("# What the subject needs of the manifests that init was given. It does not follow changes to their source.\n")
	kinds := slices.Concat([]string{"Namespace", "ServiceAccount", "ConfigMap", "Secret"}, roleKinds, bindingKinds, webhookKinds)
	for _, o := range d.objects {
		keep := slices.Contains(kinds, o.GetKind()) ||
			o.GetKind() == crdKind && slices.ContainsFunc(slices.Concat(p.own, p.borrowed), func(c definition) bool { return c.deployed && c.crd.Name == o.GetName() })
		if !keep {
			continue
		}
		// It would repeat a Secret's values.
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
		if err := appendDocument(out, o.Object); err != nil {
			return File{}, err
		}
	}
	owner := d.manager.owner.DeepCopy()
	owner.Annotations, owner.Spec.Template.Spec.InitContainers = nil, nil
	owner.Spec.Template.Spec.Containers = []corev1.Container{d.manager.container}
	err := appendDocument(out, owner)
	return File{Data: out.Bytes()}, err
}

func appendDocument[T any](out *bytes.Buffer, object T) error {
	data, err := yaml.Marshal(object)
	out.WriteString("---\n")
	out.Write(data)
	return err
}

var namesCredential = regexp.MustCompile(`(?i)(password|passwd|token|secret|(api|access|private|license)[_-]?key)$`)

// concealSecrets keeps secret values out of the generated files, which get committed, unless git has them already.
func (p *Project) concealSecrets(ctx context.Context) {
	d := p.deployment
	if d.manager == nil || slices.Equal(d.paths, []string{p.copyPath()}) {
		return
	}
	conceal := func(name, value string) string {
		if value == "" || p.repo.tracks(ctx, value) {
			return value
		}
		p.concealed = append(p.concealed, name)
		if strings.HasPrefix(path.Base(name), ".docker") {
			return "{}" // The apiserver wants JSON in a registry's credentials.
		}
		return pod.Placeholder
	}
	for _, o := range d.objects.of("Secret") {
		data, encoded := dataOf(o), map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			encoded[key] = base64.StdEncoding.EncodeToString([]byte(conceal(o.GetName()+"/"+key, data[key])))
		}
		delete(o.Object, "stringData")
		o.Object["data"] = encoded
	}
	c := &d.manager.container
	for i, v := range c.Env {
		if d.copied && namesCredential.MatchString(v.Name) && !strings.Contains(v.Value, "$(") && !p.namesObject(v.Value) {
			c.Env[i].Value = conceal(v.Name, v.Value)
		}
	}
	for i, arg := range c.Args {
		if name, value, ok := strings.Cut(arg, "="); ok && d.copied && namesCredential.MatchString(name) && !strings.Contains(value, "$(") && !p.namesObject(value) {
			c.Args[i] = name + "=" + conceal(name, value)
		}
	}
}

// secretNotes tell of the concealed values, if any of them is written.
func (p *Project) secretNotes() (n notes) {
	written := slices.Concat(p.process.Args, slices.Collect(maps.Values(p.process.Env)), slices.Collect(maps.Values(p.process.Files)))
	if len(p.concealed) > 0 && (p.deployment.copied || strings.Contains(strings.Join(written, " "), pod.Placeholder)) {
		n.add("Secret values that git does not have are written as %q: %s. Put in test values where the operator needs real ones.", pod.Placeholder, list(p.concealed))
	}
	return n
}

// namesObject tells the name of a Secret, or a path, from a secret.
func (p *Project) namesObject(value string) bool {
	return path.IsAbs(value) && path.Dir(value) != "/" && strings.ToLower(value) == value ||
		slices.ContainsFunc(p.deployment.objects, func(o *unstructured.Unstructured) bool { return o.GetName() == value })
}

// isScratch reports whether a path holds rendered manifests that git does not track, as after helm template > file.
func (r *repository) isScratch(ctx context.Context, name string) bool {
	if kustomize.IsKustomization(r.abs(name)) {
		return false
	}
	untracked := exec.CommandContext(ctx, "git", "--literal-pathspecs", "ls-files", "--others", "--", name)
	untracked.Dir = r.root
	out, _ := untracked.Output() // With no git, there is nothing to tell by.
	return len(out) > 0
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
