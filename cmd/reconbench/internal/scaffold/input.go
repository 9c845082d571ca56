package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/workload"
)

var (
	namesSamples = words(`samples?|examples?|crs?`)
	// supportKinds do nothing by themselves, and a sample may need them.
	supportKinds = []string{"ConfigMap", "Secret", "ServiceAccount"}
)

func (p *Project) isSample(m *manifest) bool {
	return slices.ContainsFunc(p.own, func(d definition) bool {
		return slices.Contains(m.mentions().groups, d.crd.Spec.Group) && slices.ContainsFunc(m.objects(d.crd.Spec.Names.Kind), func(o *unstructured.Unstructured) bool {
			return o.GroupVersionKind().Group == d.crd.Spec.Group
		})
	})
}

// findSamples takes every file with an object of the operator's kinds, and the plain objects beside them.
func (p *Project) findSamples() (err error) {
	if len(p.options.Samples) > 0 {
		if p.samples, err = p.repo.named("--samples", p.options.Samples); err == nil && !slices.ContainsFunc(p.samples, p.isSample) {
			var kinds []string
			for _, d := range p.own {
				kinds = append(kinds, d.crd.Spec.Names.Kind+"."+d.crd.Spec.Group)
			}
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
	return nil
}

// Input returns what the workload is made from.
func (p *Project) Input() workload.Input {
	in := workload.Input{Chosen: len(p.options.Samples) > 0, CRDPaths: p.crdPaths(p.own)}
	for _, d := range p.own {
		in.CRDs = append(in.CRDs, d.crd)
	}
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

// unreadSamples notes the files that seem to be samples and cannot be read.
func (p *Project) unreadSamples() (unread notes) {
	for _, m := range p.repo.manifests {
		seemsSample := len(p.options.Samples) == 0 && within(relative(p.dir, m.path), "config/samples") &&
			slices.ContainsFunc(p.own, func(d definition) bool { return m.mayHold(d.crd.Spec.Names.Kind) })
		if !seemsSample {
			continue
		}
		if _, err := m.read(); err != nil {
			unread.add("Left out a sample that cannot be read: %s", p.repo.shorten(err))
		}
	}
	return unread
}
