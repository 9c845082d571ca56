package scaffold

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^([ \t]*)```[^\n]*\n(.*?)^[ \t]*```")
	ellipsis  = regexp.MustCompile(`(?m)^\s*(#\s*)?\[?\.\.\.\]?\s*$`)
)

// page is a Markdown file, whose objects are those of its code blocks. A block that is no manifest is passed over.
func (r *repository) page(name string) *manifest {
	m := r.manifest(name)
	m.read = sync.OnceValues(func() (all objects, err error) {
		text, err := os.ReadFile(r.abs(name))
		for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
			body := strings.ReplaceAll("\n"+ellipsis.ReplaceAllString(block[2], ""), "\n"+block[1], "\n")
			found, _ := yamlfile.ManifestReader{}.Decode(name, strings.NewReader(body))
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
	c := workload.Controller{Texts: maps.Clone(p.program.Texts)}
	maps.DeleteFunc(c.Texts, func(text string, _ bool) bool { return p.program.Imports[text] })
	grants := p.deployment.grants()
	for kind, resource := range workload.BuiltInKinds() {
		if isBuiltIn(p.program.Watched[kind]) || p.program.Informers[resource.Resource] || p.program.Names[kind+"s"] ||
			slices.ContainsFunc(grants, func(g grant) bool { return allows(g.rules, "watch", resource.Group, resource.Resource) }) {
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

func watchesBuiltIn(rules []rbacv1.PolicyRule) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(workload.BuiltInKinds())), func(r schema.GroupResource) bool {
		return allows(rules, "watch", r.Group, r.Resource)
	})
}
