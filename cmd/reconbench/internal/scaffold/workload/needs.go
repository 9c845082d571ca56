package workload

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// library finds the objects that samples need.
type library struct {
	Input
	resources []*resource
	// loose holds the plain objects that have no custom resource in their file, and that none names.
	loose []File
}

// mostLoose is how many such objects a sample's folder may have. More are examples of their own.
const mostLoose = 3

func (l library) findLoose() (loose []File) {
	for _, file := range l.Files {
		if slices.ContainsFunc(file.Objects, func(o *unstructured.Unstructured) bool { return l.resourceOf(o) != nil }) {
			continue
		}
		for _, o := range file.Objects {
			if isPlain(o) && !slices.ContainsFunc(l.Files, func(other File) bool { return l.isNamedIn(other, o) }) {
				loose = append(loose, File{file.Path, []*unstructured.Unstructured{o}})
			}
		}
	}
	return loose
}

// looseBeside returns the objects that the operator may look for by a name of its own choice.
func (l library) looseBeside(file File) []File {
	if l.Chosen {
		return l.loose
	}
	beside := slices.DeleteFunc(slices.Clone(l.loose), func(other File) bool { return path.Dir(other.Path) != path.Dir(file.Path) })
	if len(beside) > mostLoose {
		return nil
	}
	return beside
}

// resourceOf returns the version that an object is sent as: its own if that is served. It is nil for a kind with no CRD.
func (l library) resourceOf(o *unstructured.Unstructured) (found *resource) {
	for _, r := range l.resources {
		switch kind := o.GroupVersionKind(); {
		case r.kind == kind:
			return r
		case r.kind.GroupKind() == kind.GroupKind() && (found == nil || r.stored):
			found = r
		}
	}
	return found
}

// isPlain reports whether an object is of a built-in kind that does nothing by itself.
func isPlain(o *unstructured.Unstructured) bool {
	return slices.Contains([]string{
		"ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "Service", "Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io",
	}, o.GroupVersionKind().GroupKind().String())
}

// sampleOf makes a sample with all that it needs. above lists the objects that need it, which ends a circle.
func (l library) sampleOf(o *unstructured.Unstructured, file File, namespace string, above ...*unstructured.Unstructured) *sample {
	if namespace = cmp.Or(o.GetNamespace(), namespace); l.Namespace != "" || namespace == "default" {
		namespace = "" // the workload's first
	}
	r := l.resourceOf(o)
	if r == nil {
		return copyOf(o, o.GroupVersionKind(), file.Path, namespace)
	}
	s := newSample(r, o, file.Path, namespace)
	above = append(slices.Clone(above), o)
	add := func(needed *unstructured.Unstructured, from File) {
		if slices.Contains(above, needed) || len(above) > longestChain {
			return
		}
		if need := l.sampleOf(needed, from, namespace, above...); need.refused == nil {
			s.needs = withoutRepeats(slices.Concat(s.needs, need.needs, []*sample{need}))
		}
	}
	for _, f := range s.given() {
		name, isText := f.value.(string)
		if !isText || name == "" {
			continue
		}
		kind, isName := l.kindNamedBy(f)
		if needed, from := l.find(kind, name, file, f); needed != nil {
			add(needed, from)
		} else if kind != "" && kind != s.kind.Kind && isName && name != "default" {
			s.flaws.add("The %s in %s names the %s %s, which no sample file has.", s.kind.Kind, file.Path, kind, name)
		}
	}
	for _, other := range file.Objects {
		switch {
		case isPlain(other) && !l.isNamedIn(file, other):
			add(other, file)
		case !isPlain(other) && l.resourceOf(other) == nil && other.GetKind() != "Namespace":
			s.flaws.add("Left out the %s in %s. If it is needed, add it to the subject's manifests.", other.GetKind(), file.Path)
		}
	}
	for _, loose := range l.looseBeside(file) {
		add(loose.Objects[0], loose)
	}
	return s
}

const longestChain = 4

// kindNamedBy guesses from the end of a field's path which kind it refers to, and whether it holds the name.
func (l library) kindNamedBy(f field) (kind string, isName bool) {
	end := f.end()
	isName = strings.HasSuffix(end, "name") || strings.HasSuffix(end, "ref")
	for _, hint := range [][2]string{{"secret", "Secret"}, {"configmap", "ConfigMap"}, {"claimname", "PersistentVolumeClaim"}, {"serviceaccount", "ServiceAccount"}} {
		if strings.Contains(end, hint[0]) {
			return hint[1], isName
		}
	}
	for _, r := range l.resources {
		if len(r.kind.Kind) > len(kind) && strings.Contains(end, strings.ToLower(r.kind.Kind)) {
			kind = r.kind.Kind
		}
	}
	return kind, isName
}

// find looks in the sample's own file first. With no kind to go by, only a field that is called a reference counts.
func (l library) find(kind, name string, own File, f field) (*unstructured.Unstructured, File) {
	if kind == "" && !strings.Contains(f.end(), "ref") {
		return nil, own
	}
	for _, file := range slices.Concat([]File{own}, l.Files) {
		for _, o := range file.Objects {
			if o.GetName() == name && (kind == "" || o.GetKind() == kind) && (isPlain(o) || l.resourceOf(o) != nil) {
				return o, file
			}
		}
	}
	return nil, own
}

// isNamedIn reports whether a custom resource of a file refers to an object, which then is that one's alone.
func (l library) isNamedIn(file File, named *unstructured.Unstructured) bool {
	return slices.ContainsFunc(file.Objects, func(o *unstructured.Unstructured) bool {
		return l.resourceOf(o) != nil && slices.ContainsFunc(fieldsOf(o.Object, orAny(nil)), func(f field) bool {
			if f.value != named.GetName() {
				return false
			}
			kind, _ := l.kindNamedBy(f)
			found, _ := l.find(kind, named.GetName(), file, f)
			return found == named
		})
	})
}

func withoutRepeats(samples []*sample) (distinct []*sample) {
	for _, s := range samples {
		if !slices.ContainsFunc(distinct, s.is) {
			distinct = append(distinct, s)
		}
	}
	return distinct
}

// needsOf returns what the samples need beside themselves, in order of creation.
func needsOf(samples []*sample) (needs []*sample) {
	for _, s := range samples {
		needs = append(needs, s.needs...)
	}
	return slices.DeleteFunc(withoutRepeats(needs), func(need *sample) bool { return need.single && slices.ContainsFunc(samples, need.is) })
}
