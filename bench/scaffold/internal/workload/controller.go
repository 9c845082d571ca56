package workload

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

// Controller is what a program's source and roles say of the built-in objects that it acts on.
type Controller struct {
	// Watched has kinds among [BuiltInKinds].
	Watched []string
	// Texts has the string literals of its source.
	Texts map[string]bool
}

var (
	namespacesKey = regexp.MustCompile(`(?i)(namespaces?|-to)$`)
	// idleKey matches those that turn a controller off, or that it writes itself.
	idleKey = regexp.MustCompile(`(?i)/.*(ignore|skip|disable|exclude|pause|finalizer|hash|last|status)|/v\d+((alpha|beta)\d+)?$`)
)

// marks returns an object's labels and annotations, and its Pods', whose key or its domain is in the source.
func (c Controller) marks(object map[string]any) []field {
	return slices.DeleteFunc(leavesOf(object, nil), func(f field) bool {
		if !f.isMark() {
			return true
		}
		domain, _, hasDomain := strings.Cut(f.key(), "/")
		isOwn := c.Texts[f.key()] || strings.Contains(domain, ".") && (c.Texts[domain] || c.Texts[domain+"/"])
		return !hasDomain || !isOwn || crd.IsCommonMark(f.key()) || idleKey.MatchString(f.key())
	})
}

// IsMarked reports whether a built-in object has a label or an annotation that asks this controller to act on it.
func (c Controller) IsMarked(o *unstructured.Unstructured) bool {
	return builtInOf(o.GroupVersionKind()) != nil && len(c.marks(o.Object)) > 0
}

// namespacesIn returns those that a mark lists, as one does that says where to copy an object to.
func namespacesIn(f field) []string {
	list, _ := f.value.(string)
	if !f.isMark() || !namespacesKey.MatchString(f.key()) {
		return nil
	}
	return slices.DeleteFunc(strings.Fields(strings.ReplaceAll(list, ",", " ")), func(name string) bool {
		return name == "true" || validation.IsDNS1123Label(name) != nil
	})
}

var word = regexp.MustCompile(`^[A-Za-z]+$`)

// traits returns what may decide how a sample is handled: a built-in object's marks, or the parts of a custom resource's
// spec and its words and switches.
func (c Controller) traits(s *sample) []string {
	if s.resource.isBuiltIn() {
		return lists.Map(c.marks(s.template), field.key)
	}
	return lists.Map(s.given(), func(f field) string {
		if value := fmt.Sprint(f.value); word.MatchString(value) && !strings.Contains(strings.ToLower(f.key()), "name") {
			return f.String() + "=" + value
		}
		return strings.Join(lists.First(f.path, 2), ".")
	})
}

// varied puts last the samples that have no new trait, so that the few which are tried differ.
func (c Controller) varied(samples []*sample) {
	seen := map[string]bool{}
	sortBy(samples, func(s *sample) []int {
		known := len(seen)
		for _, trait := range c.traits(s) {
			seen[trait] = true
		}
		return []int{oneIf(len(seen) == known && s != samples[0])}
	})
}

// madeUp returns objects of the watched kinds: with all the source's keys switched on, with none, and with each.
func (c Controller) madeUp() (all []*example) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Texts)), func(text string) bool {
		return !crd.IsMark(text) || idleKey.MatchString(text)
	})
	tries := slices.AppendSeq([][]string{keys, nil}, slices.Chunk(keys, 1))
	for _, kind := range c.Watched {
		for _, try := range lists.First(tries, min(mostTries, 2*len(keys)+1)) {
			o, on := &unstructured.Unstructured{}, map[string]string{}
			for _, key := range try {
				on[key] = "true"
			}
			if o.SetKind(kind); len(on) > 0 {
				o.SetLabels(on)
				o.SetAnnotations(on)
			}
			all = append(all, &example{Unstructured: o, path: "a guess"})
		}
	}
	return all
}

// mostTries is how many samples of a built-in kind the trial gets. An example says little of whether it is acted on.
const mostTries = 5

// gatherBuiltIn adds the built-in kinds that the controller seems to act on.
func (d *Draft) gatherBuiltIn() {
	if len(d.choices) > 0 {
		d.gatherUsers()
		return
	}
	d.gatherIf(func(e *example) bool { return d.IsMarked(e.Unstructured) || d.Chosen && e.isBuiltIn() })
	if len(d.choices) > 0 || len(d.resources) > 0 {
		return
	}
	d.gatherIf(func(e *example) bool { return e.isBuiltIn() && slices.Contains(d.Watched, e.GetKind()) })
	for _, e := range d.madeUp() {
		s := d.sampleOf(e, "")
		s.flaws.Add("No example has a label or an annotation that the source names, so some objects are guesses. Check their templates, or name examples with --samples.")
		d.choose(s)
	}
}

// gatherUsers adds the built-in kind whose examples most often name a custom resource, as a Job may name its queue.
func (d *Draft) gatherUsers() {
	own := len(d.choices)
	d.gatherIf(func(e *example) bool {
		return e.isBuiltIn() && slices.ContainsFunc(d.marks(e.Object), func(f field) bool {
			found := d.find(f, &example{}, "")
			return found != nil && d.isCustom(found)
		})
	})
	if users := d.choices[own:]; len(users) > 1 && !d.Chosen {
		d.choices = append(d.choices[:own], slices.MaxFunc(users, func(a, b []*sample) int { return len(a) - len(b) }))
	}
}
