package workload

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

// example is an object of a sample file, with values in place of its placeholders.
type example struct {
	*unstructured.Unstructured
	path string
	// file has the objects of its file, itself included. Each object of a page stands alone.
	file []*example
	// placeholders has the paths of the fields that had one.
	placeholders []string
}

// library finds the objects that samples need.
type library struct {
	Input
	resources []*resource
	examples  []*example
	// loose holds the plain objects that have no custom resource in their file, and that none names.
	loose []*example
}

// mostLoose is how many such objects a sample's folder may have. More are examples of their own.
const mostLoose = 3

func (l *library) readExamples() {
	for _, given := range l.Files {
		file := lists.Map(given.Objects, l.withoutPlaceholders)
		for _, e := range file {
			if e.path, e.file = given.Path, file; isPage(e.path) {
				e.file = []*example{e}
			}
		}
		l.examples = append(l.examples, file...)
	}
	l.loose = lists.Filter(l.examples, func(e *example) bool {
		return e.isPlain() && !isPage(e.path) && !slices.ContainsFunc(e.file, l.isDriven) && !l.isNamedIn(l.examples, e)
	})
}

// isDriven reports whether an object is for the operator to act on.
func (l *library) isDriven(e *example) bool {
	return l.isCustom(e) || (len(l.resources) == 0 || !e.isPlain()) && l.IsMarked(e.Unstructured)
}

func (l *library) isCustom(e *example) bool { return l.resourceOf(e.GroupVersionKind()) != nil }

// looseBeside returns the objects that the operator may look for by a name of its own choice.
func (l *library) looseBeside(e *example, r *resource) []*example {
	if l.Chosen {
		return l.loose
	}
	beside := lists.Filter(l.loose, func(other *example) bool { return path.Dir(other.path) == path.Dir(e.path) })
	if len(beside) > mostLoose || r.isBuiltIn() { // They are examples of their own.
		return nil
	}
	return beside
}

// resourceOf returns the version that a kind is sent as: its own if that is served. It is nil for a kind with no CRD.
func (l *library) resourceOf(kind schema.GroupVersionKind) (found *resource) {
	for _, r := range l.resources {
		if r.kind == kind {
			return r
		} else if r.kind.GroupKind() == kind.GroupKind() && (found == nil || r.stored) {
			found = r
		}
	}
	return found
}

func (e *example) isBuiltIn() bool { return builtInOf(e.GroupVersionKind()) != nil }

// isPlain reports whether an object is of a built-in kind that does nothing by itself.
func (e *example) isPlain() bool {
	return slices.Contains([]string{
		"ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "Service", "Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io",
	}, e.GroupVersionKind().GroupKind().String())
}

// sampleOf makes a sample with all that it needs. It goes in a namespace if one is given, and otherwise in its own.
// above lists the objects that need it, which ends a circle.
func (l *library) sampleOf(e *example, namespace string, above ...*example) *sample {
	if namespace = cmp.Or(namespace, e.GetNamespace()); l.Namespace != "" || namespace == "default" {
		namespace = "" // the workload's first
	}
	r := l.resourceOf(e.GroupVersionKind())
	if r == nil && len(above) == 0 {
		r = builtInOf(e.GroupVersionKind())
	}
	if r == nil {
		return copyOf(e, e.GroupVersionKind(), namespace)
	}
	s := newSample(r, e, namespace)
	if len(e.placeholders) > 0 {
		s.flaws.Add("Made up values for the placeholders of the %s in %s: %s.", s.kind.Kind, e.path, strings.Join(e.placeholders, ", "))
	}
	above = append(slices.Clone(above), e)
	add := func(needed *example, namespace string) {
		if slices.Contains(above, needed) || len(above) > longestChain {
			return
		}
		if need := l.sampleOf(needed, namespace, above...); need.refused == nil {
			s.needs = withoutRepeats(slices.Concat(s.needs, need.needs, []*sample{need}))
		}
	}
	l.addCompanions(s, e.Unstructured)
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
		if needed := l.find(f, e, namespace); needed != nil {
			add(needed, namespace)
		} else if kind != "" && kind != s.kind.Kind && isName && name != "default" {
			s.flaws.Add("The %s in %s names the %s %s, which no sample file has.", s.kind.Kind, e.path, kind, name)
		}
	}
	for _, other := range slices.Concat(e.file, l.looseBeside(e, r)) {
		switch {
		case other == e || l.isDriven(other) || other.GetKind() == "Namespace":
		case !other.isPlain():
			s.flaws.Add("Left out the %s in %s. If it is needed, add it to the subject's manifests.", other.GetKind(), e.path)
		case !l.isNamedIn(e.file, other):
			add(other, cmp.Or(other.GetNamespace(), namespace))
		}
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
func (l *library) kindNamedBy(f field) (kind string, isName bool) {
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
func (l *library) mayName(f field, e *example) bool {
	if f.value != e.GetName() || !e.isPlain() && !l.isCustom(e) {
		return false
	}
	if kind, _ := l.kindNamedBy(f); kind != "" {
		return kind == e.GetKind()
	}
	lastWord := e.GetKind()[max(0, strings.LastIndexFunc(e.GetKind(), unicode.IsUpper)):]
	return strings.Contains(f.end(), "ref") || f.isMark() && e.isPlain() || !e.isPlain() && len(lastWord) > 2 && strings.Contains(f.end(), strings.ToLower(lastWord))
}

// find returns what a field of an example names, or nil. Of several, it takes the one in the same file, and then one
// that is meant for the namespace, is near, and has a plain file.
func (l *library) find(f field, own *example, namespace string) *example {
	named := lists.Filter(l.examples, func(e *example) bool { return l.mayName(f, e) })
	sortBy(named, func(e *example) []int {
		distance, _ := filepath.Rel(path.Dir(own.path), path.Dir(e.path))
		return []int{
			oneIf(!slices.Contains(own.file, e)), oneIf(isPage(e.path)), oneIf(e.GetNamespace() != "" && e.GetNamespace() != namespace),
			strings.Count(distance, ".."), oneIf(!plainName.MatchString(e.path)), len(asCEL(e.file)),
		}
	})
	return cmp.Or(named...)
}

// isNamedIn reports whether one of some objects that is driven refers to another, which then is that one's alone.
func (l *library) isNamedIn(examples []*example, named *example) bool {
	return slices.ContainsFunc(examples, func(e *example) bool {
		return l.isDriven(e) && slices.ContainsFunc(fieldsOf(e.Object, nil), func(f field) bool { return l.mayName(f, named) })
	})
}

func withoutRepeats(samples []*sample) []*sample {
	return lists.Map(lists.GroupBy(samples, (*sample).identity), func(same []*sample) *sample { return same[0] })
}

// needsOf returns a set for each object that some sets need beside themselves, in order of creation.
func needsOf(sets []*set) (needs []*set) {
	for _, need := range withoutRepeats(slices.Concat(lists.Map(sets, func(s *set) []*sample { return s.needs })...)) {
		if !need.single || !slices.ContainsFunc(sets, func(s *set) bool { return s.is(need) }) {
			needs = append(needs, &set{sample: need, Template: written(need.template), IsNeed: true})
		}
	}
	return needs
}
