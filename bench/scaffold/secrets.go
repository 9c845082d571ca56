package scaffold

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/internal/secret"
)

// concealer keeps secret values out of the generated files, which get committed, unless git has them already.
type concealer struct {
	secrets *secret.Set
	// replaced names the values that git does not have.
	replaced []string
}

// text keeps what stands around a password, such as the rest of a URL.
func (c *concealer) text(name, text string) string {
	concealed := c.secrets.Replace(text, func(found secret.Copy) string { return found.Encode(secret.Placeholder) })
	if name = strings.Trim(name, "[]"); concealed != text && !slices.Contains(c.replaced, name) {
		c.replaced = append(c.replaced, name)
	}
	return concealed
}

func (c *concealer) objects(all manifests.List) {
	for _, o := range all.Of("Secret") {
		for _, field := range []string{"data", "stringData"} {
			data := secret.Data(o.Object, field)
			for _, key := range slices.Sorted(maps.Keys(data)) {
				value := c.text(o.GetName()+"/"+key, data[key])
				if value == secret.Placeholder && strings.HasPrefix(key, ".docker") {
					value = "{}" // The apiserver wants JSON in a registry's credentials.
				}
				if field == "data" {
					value = base64.StdEncoding.EncodeToString([]byte(value))
				}
				o.Object[field].(map[string]any)[key] = value
			}
		}
	}
	for _, o := range all {
		// It would repeat the values.
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		if o.GetKind() != crdKind {
			concealed, _ := secret.Rewrite("", o.Object, c.text)
			o.Object = concealed.(map[string]any)
		}
	}
}

func concealedNotes(replaced []string) (n notes) {
	if len(replaced) > 0 {
		n.Add("Secret values that git does not have are written as %q: %s. Put in test values where the operator needs real ones.", secret.Placeholder, list(replaced))
	}
	return n
}

func (p *Project) concealSecrets(ctx context.Context) error {
	secrets := &secret.Set{Public: &secret.Public{}}
	secrets.Public.AddTracked(ctx, p.repo.root)
	secrets.Public.AddSource(ctx, p.repo.abs(p.dir))
	for _, d := range p.own {
		secrets.Public.AddJSON(d.crd)
	}
	var samples manifests.List
	for _, m := range p.samples {
		found, _ := m.read() // One that cannot be read is not used.
		samples = append(samples, found...)
	}
	d := p.deployment
	for _, o := range slices.Concat(samples, d.objects) {
		if secrets.AddName(o.GetName()); o.GetKind() != crdKind {
			secrets.AddGiven(o.Object)
		}
	}
	p.inSamples, p.inDeployment = concealer{secrets: secrets}, concealer{secrets: secrets}
	p.inSamples.objects(samples)
	if !d.copied || d.manager == nil || slices.Equal(d.paths, []string{p.copyPath()}) {
		return nil
	}
	p.inDeployment.objects(d.objects)
	for _, own := range p.processes() {
		m := own.manager
		m.owner = &appsv1.Deployment{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.object.Object, m.owner); err != nil {
			return fmt.Errorf("the %s %s, with its secret values replaced: %w", m.object.GetKind(), m.object.GetName(), err)
		}
	}
	return nil
}

// SampleNotes tell of the samples' concealed values, if the workload's text has any of them.
func (p *Project) SampleNotes(workload []byte) []string {
	return concealedNotes(slices.DeleteFunc(slices.Clone(p.inSamples.replaced), func(name string) bool {
		return !bytes.Contains(workload, []byte(path.Base(name)))
	}))
}
