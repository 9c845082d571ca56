package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

var (
	namesSamples = words(`samples?|examples?|crs?`)
	// supportKinds do nothing by themselves, and a sample may need them.
	supportKinds = []string{"ConfigMap", "Secret", "ServiceAccount"}
)

func (p *Project) isSample(m *manifest) bool {
	return slices.ContainsFunc(p.own, func(d definition) bool {
		if !m.mayHoldGroup(d.crd.Spec.Group) {
			return false
		}
		found, _ := m.read() // noteUnread names it.
		return slices.ContainsFunc(found.Of(d.crd.Spec.Names.Kind), func(o *unstructured.Unstructured) bool { return o.GroupVersionKind().Group == d.crd.Spec.Group })
	})
}

// findSamples takes every file with an object of the operator's kinds, and the plain objects beside them.
func (p *Project) findSamples() (err error) {
	if len(p.options.Samples) > 0 {
		if p.samples, err = p.repo.named("--samples", p.options.Samples); err == nil && len(p.own) > 0 && !slices.ContainsFunc(p.samples, p.isSample) {
			kinds := lists.Map(p.own, func(d definition) string { return d.crd.Spec.Names.Kind + "." + d.crd.Spec.Group })
			err = fmt.Errorf("--samples %s: found no object of the operator's kinds, which are %s", list(p.options.Samples), list(kinds))
		}
		return err
	}
	dirs := map[string]bool{}
	for _, m := range p.repo.manifests {
		dirs[path.Dir(m.path)] = dirs[path.Dir(m.path)] || p.isSample(m)
	}
	p.samples = slices.DeleteFunc(slices.Clone(p.repo.manifests), func(m *manifest) bool {
		return !dirs[path.Dir(m.path)] || !p.isSample(m) && (len(m.objects(supportKinds...)) == 0 || m.mayHold(managerKinds...))
	})
	slices.SortStableFunc(p.samples, func(a, b *manifest) int {
		relA, relB := relative(p.dir, a.path), relative(p.dir, b.path)
		return cmp.Or(
			preferring(!forTests.MatchString(path.Dir(relA)), !forTests.MatchString(path.Dir(relB))),
			preferring(within(relA, "config/samples"), within(relB, "config/samples")),
			preferring(within(a.path, p.dir), within(b.path, p.dir)),
			preferring(namesSamples.MatchString(relA), namesSamples.MatchString(relB)))
	})
	p.samples = append(p.samples, p.examples()...)
	return nil
}

// Input returns what the workload is made from.
func (p *Project) Input() workload.Input {
	in := workload.Input{Controller: p.controller(), Chosen: len(p.options.Samples) > 0, CRDPaths: p.crdPaths(p.own)}
	in.CRDs = lists.Map(p.own, func(d definition) *apiextensionsv1.CustomResourceDefinition { return d.crd })
	if watched := p.watched(); len(watched) > 0 {
		in.Namespace = watched[0]
	}
	for _, m := range p.samples {
		if found, _ := m.read(); len(found) > 0 {
			in.Files = append(in.Files, workload.File{Path: relative(p.dir, m.path), Objects: found})
		}
	}
	return in
}

// noteUnread names the files that were looked into and cannot be read. Of those in examples, tests and releases, it
// names only the ones that might have been the best sample.
func (p *Project) noteUnread() {
	var failures []error
	for _, m := range p.repo.manifests {
		dir := path.Dir(m.path)
		mayBeSample := len(p.samples) == 0 || dir == path.Dir(p.samples[0].path) || within(relative(p.dir, dir), "config/samples")
		if m.failure != nil && (unlikeliness(p.dir, m.path) == 0 || mayBeSample && len(p.options.Samples) == 0) {
			failures = append(failures, m.failure)
		}
	}
	p.noteErrors("Left out a file that cannot be read:", failures)
}

var (
	codeBlock = regexp.MustCompile("(?ms)^([ \t]*)```[^\n]*\n(.*?)^[ \t]*```")
	ellipsis  = regexp.MustCompile(`(?m)^\s*(#\s*)?\[?\.\.\.\]?\s*$`)
)

// page is a Markdown file, whose objects are those of its code blocks. A block that is no manifest is passed over.
func (r *repository) page(name string) *manifest {
	m := r.manifest(name)
	m.read = sync.OnceValues(func() (all manifests.List, err error) {
		text, err := os.ReadFile(r.abs(name))
		for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
			body := strings.ReplaceAll("\n"+ellipsis.ReplaceAllString(block[2], ""), "\n"+block[1], "\n")
			found, _ := yamlfile.ManifestReader{}.Decode(name, []byte(body))
			all = append(all, found...)
		}
		return all, err
	})
	return m
}

// ofBuiltInKinds reports whether the program shows signs of a controller that needs no CRD.
func (p *Project) ofBuiltInKinds() bool {
	return len(p.program.Kinds) == 0 && len(p.controller().Watched) > 0
}

// controller returns what the source and the roles say of the built-in objects that the program acts on.
func (p *Project) controller() workload.Controller {
	c := workload.Controller{Texts: p.program.Texts}
	grants := p.deployment.grants()
	for kind, resource := range workload.BuiltInKinds() {
		if isBuiltIn(p.program.Watched[kind]) || p.program.Informers[resource.Resource] || p.program.Names[kind+"s"] ||
			slices.ContainsFunc(grants, func(g manifests.Grant) bool { return mayWatch(g, resource) }) {
			c.Watched = append(c.Watched, kind)
		}
	}
	slices.Sort(c.Watched)
	return c
}

// examples returns the files, other than the samples, that may show what the program acts on or hold what a sample names.
func (p *Project) examples() (found []*manifest) {
	c, kinds := p.controller(), slices.Collect(maps.Keys(workload.BuiltInKinds()))
	pages := slices.DeleteFunc(slices.Clone(p.repo.pages), func(m *manifest) bool { return !within(m.path, p.dir) })
	slices.SortFunc(pages, func(a, b *manifest) int { return comparePaths(p.dir, a.path, b.path) })
	for _, m := range slices.Concat(p.repo.manifests, pages) {
		if slices.Contains(p.samples, m) || m.mayHold(crdKind) {
			continue
		}
		isShown := path.Ext(m.path) == ".md" || forReaders.MatchString(relative(p.dir, m.path))
		if p.isSample(m) || slices.ContainsFunc(m.objects(kinds...), func(o *unstructured.Unstructured) bool {
			return c.IsMarked(o) || isShown && (len(p.own) == 0 || slices.Contains(supportKinds, o.GetKind()))
		}) {
			found = append(found, m)
		}
	}
	return found
}
