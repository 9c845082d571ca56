package workload

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/crd"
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

// prepared returns the files with no placeholders. Each object of a page stands alone, as a file of its own.
func (l library) prepared() (files []File) {
	for _, given := range l.Files {
		file := File{Path: given.Path, replaced: map[*unstructured.Unstructured][]string{}}
		for _, o := range given.Objects {
			o, paths := l.withoutPlaceholders(o)
			file.Objects, file.replaced[o] = append(file.Objects, o), paths
		}
		size := len(file.Objects)
		if isPage(file.Path) {
			size = 1
		}
		for objects := range slices.Chunk(file.Objects, max(1, size)) {
			files = append(files, File{file.Path, objects, file.replaced})
		}
	}
	return files
}

// isDriven reports whether an object is for the operator to act on.
func (l library) isDriven(o *unstructured.Unstructured) bool {
	return l.resourceOf(o) != nil || (len(l.resources) == 0 || !isPlain(o)) && l.IsMarked(o)
}

func (l library) findLoose() (loose []File) {
	for _, file := range l.Files {
		if isPage(file.Path) || slices.ContainsFunc(file.Objects, l.isDriven) {
			continue
		}
		for _, o := range file.Objects {
			if isPlain(o) && !slices.ContainsFunc(l.Files, func(other File) bool { return l.isNamedIn(other, o) }) {
				loose = append(loose, File{file.Path, []*unstructured.Unstructured{o}, file.replaced})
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

// sampleOf makes a sample with all that it needs. It goes in a namespace if one is given, and otherwise in its own.
// above lists the objects that need it, which ends a circle.
func (l library) sampleOf(o *unstructured.Unstructured, file File, namespace string, above ...*unstructured.Unstructured) *sample {
	if namespace = cmp.Or(namespace, o.GetNamespace()); l.Namespace != "" || namespace == "default" {
		namespace = "" // the workload's first
	}
	r := l.resourceOf(o)
	if r == nil && len(above) == 0 {
		r = builtInOf(o)
	}
	if r == nil {
		return copyOf(o, o.GroupVersionKind(), file.Path, namespace)
	}
	s := newSample(r, o, file.Path, namespace)
	if paths := file.replaced[o]; len(paths) > 0 {
		s.flaws.add("Made up values for the placeholders of the %s in %s: %s.", s.kind.Kind, file.Path, strings.Join(paths, ", "))
	}
	above = append(slices.Clone(above), o)
	add := func(needed *unstructured.Unstructured, from File, namespace string) {
		if slices.Contains(above, needed) || len(above) > longestChain {
			return
		}
		if need := l.sampleOf(needed, from, namespace, above...); need.refused == nil {
			s.needs = withoutRepeats(slices.Concat(s.needs, need.needs, []*sample{need}))
		}
	}
	l.addCompanions(s, o)
	fields := s.given()
	for _, f := range slices.Concat(fields, l.marks(s.template)) {
		name, _ := f.value.(string)
		kind, isName := l.kindNamedBy(f)
		if name == "" || isName && l.takesCompanion(s, kind, name) {
			continue
		}
		namespace := s.namespaceNamedBy(f, fields)
		if before, after, isQualified := strings.Cut(name, "/"); isQualified && f.isMark() && validation.IsDNS1123Label(before) == nil {
			namespace, f.value = before, after
		}
		s.namespaces = append(s.namespaces, namespacesIn(f)...)
		if needed, from := l.find(f, file, namespace); needed != nil {
			add(needed, from, namespace)
		} else if kind != "" && kind != s.kind.Kind && isName && name != "default" {
			s.flaws.add("The %s in %s names the %s %s, which no sample file has.", s.kind.Kind, file.Path, kind, name)
		}
	}
	for _, other := range file.Objects {
		switch {
		case isPlain(other) && !l.isDriven(other) && !l.isNamedIn(file, other):
			add(other, file, cmp.Or(other.GetNamespace(), namespace))
		case !isPlain(other) && other != o && !l.isDriven(other) && other.GetKind() != "Namespace":
			s.flaws.add("Left out the %s in %s. If it is needed, add it to the subject's manifests.", other.GetKind(), file.Path)
		}
	}
	if r.builtIn != nil && !l.Chosen {
		return s // Those beside it are examples of their own.
	}
	for _, loose := range l.looseBeside(file) {
		add(loose.Objects[0], loose, cmp.Or(loose.Objects[0].GetNamespace(), namespace))
	}
	return s
}

const longestChain = 4

// namespaceNamedBy returns where the operator will look for what a field names: in the namespace that a field beside
// it gives, or else in the sample's. A cluster-scoped sample has none.
func (s *sample) namespaceNamedBy(f field, fields []field) string {
	for _, other := range fields {
		namespace, isText := other.value.(string)
		if isText && strings.EqualFold(other.key(), "namespace") && slices.Equal(other.place[:len(other.place)-1], f.place[:len(f.place)-1]) {
			return namespace
		}
	}
	if s.resource.namespaced {
		return cmp.Or(s.namespace, "default")
	}
	return ""
}

// kindNamedBy guesses from the end of a field's path which kind it refers to, and whether it holds the name.
func (l library) kindNamedBy(f field) (kind string, isName bool) {
	end := f.end()
	isName = strings.HasSuffix(end, "name") || strings.HasSuffix(end, "ref")
	if kind = crd.KindNamedBy(f.path); kind != "" {
		return kind, isName
	}
	for _, r := range l.resources {
		if len(r.kind.Kind) > len(kind) && strings.Contains(end, strings.ToLower(r.kind.Kind)) {
			kind = r.kind.Kind
		}
	}
	return kind, isName
}

// mayName reports whether a field refers to an object. With no kind to go by, the field must be called a reference,
// or have the last word of a custom kind, as queue does for LocalQueue.
func (l library) mayName(f field, o *unstructured.Unstructured) bool {
	if f.value != o.GetName() || !isPlain(o) && l.resourceOf(o) == nil {
		return false
	}
	if kind, _ := l.kindNamedBy(f); kind != "" {
		return kind == o.GetKind()
	}
	lastWord := o.GetKind()[max(0, strings.LastIndexFunc(o.GetKind(), unicode.IsUpper)):]
	return strings.Contains(f.end(), "ref") || f.isMark() && isPlain(o) || !isPlain(o) && len(lastWord) > 2 && strings.Contains(f.end(), strings.ToLower(lastWord))
}

// find returns what a field names. Of several, it takes the one in the sample's own file, and then one that is meant
// for the namespace, is near, and has a plain file.
func (l library) find(f field, own File, namespace string) (found *unstructured.Unstructured, from File) {
	var best []int
	for i, file := range slices.Concat([]File{own}, l.Files) {
		for _, o := range file.Objects {
			if !l.mayName(f, o) {
				continue
			}
			distance, _ := filepath.Rel(path.Dir(own.Path), path.Dir(file.Path))
			rank := []int{
				oneIf(i > 0), oneIf(isPage(file.Path)), oneIf(o.GetNamespace() != "" && o.GetNamespace() != namespace),
				strings.Count(distance, ".."), oneIf(!plainName.MatchString(file.Path)), len(asCEL(file.Objects)),
			}
			if found == nil || slices.Compare(rank, best) < 0 {
				found, from, best = o, file, rank
			}
		}
	}
	return found, from
}

// isNamedIn reports whether an object of a file that is driven refers to another, which then is that one's alone.
func (l library) isNamedIn(file File, named *unstructured.Unstructured) bool {
	return slices.ContainsFunc(file.Objects, func(o *unstructured.Unstructured) bool {
		return l.isDriven(o) && slices.ContainsFunc(fieldsOf(o.Object, crd.OrAny(nil)), func(f field) bool { return l.mayName(f, named) })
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
