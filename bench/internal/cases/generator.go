package cases

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

// Generator makes up cases. The same seed and the same calls give the same ones.
type Generator struct {
	samples []*sampleGenerator
	// marks are the labels and annotations that the source names.
	marks  []string
	random *rand.Rand
}

type sampleGenerator struct {
	*Sample
	realistic realistic
	examples  []map[string]any
	fields    []*field
	index     index
	// allowed remembers what the schema said of a value, since its rules are slow to check.
	allowed map[string]bool
}

// NewGenerator takes objects from the repository as examples, and the strings of the source.
func NewGenerator(samples []*Sample, examples []*unstructured.Unstructured, texts []string, seed uint64) (*Generator, error) {
	values, err := readRealistic()
	if err != nil {
		return nil, fmt.Errorf("reading the built-in values: %w", err)
	}
	g := &Generator{random: rand.New(rand.NewPCG(seed, 0))}
	g.marks = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !crd.IsMark(text) })
	for _, s := range samples {
		own := &sampleGenerator{Sample: s, realistic: values, fields: fieldsOf(s.schema.Structural), index: index{}, allowed: map[string]bool{}}
		for _, f := range own.fields {
			own.index[strings.ToLower(f.key())] = append(own.index[strings.ToLower(f.key())], f)
		}
		for _, example := range examples {
			if example.GroupVersionKind().GroupKind() == s.Kind.GroupKind() {
				object := example.DeepCopy().Object
				s.schema.Prune(object)
				own.examples = append(own.examples, object)
			}
		}
		g.samples = append(g.samples, own)
	}
	return g, nil
}

// edits returns the ways to try a field, best first. Each takes a value and the next, and the third leaves it out.
func (g *sampleGenerator) edits(f *field, constants []any) (edits []Edit) {
	const mostValues = 8
	given := valueAt(g.body, f.path)
	var values []any
	for _, value := range g.values(f, constants) {
		isKnown := func(other any) bool { return reflect.DeepEqual(other, value) }
		if len(values) < mostValues && !isKnown(given) && !slices.ContainsFunc(values, isKnown) && g.allows(f, value) {
			values = append(values, value)
		}
	}
	for i, value := range values {
		edits = append(edits, Edit{Path: f.path, First: value})
		if len(values) > 1 {
			edits[i].Second = values[(i+1)%len(values)]
		}
	}
	if given != nil && !f.isRequired() && g.allows(f, nil) {
		edits = slices.Insert(edits, min(2, len(edits)), Edit{Path: f.path})
	}
	return edits
}

func (g *sampleGenerator) allows(f *field, value any) bool {
	c := g.with(append(f.switches(), Edit{Path: f.path, First: value}))
	allowed, known := g.allowed[c.Key()]
	if !known {
		allowed = c.isValid()
		g.allowed[c.Key()] = allowed
	}
	return allowed
}

// with puts outer fields first, so that they do not undo the edits inside them. Of two edits of a field, the first counts.
func (g *sampleGenerator) with(edits []Edit) Case {
	c := Case{Sample: g.Sample}
	for _, e := range edits {
		if !slices.ContainsFunc(c.Edits, func(other Edit) bool { return slices.Equal(other.Path, e.Path) }) {
			c.Edits = append(c.Edits, e)
		}
	}
	slices.SortStableFunc(c.Edits, func(a, b Edit) int { return slices.Compare(a.Path, b.Path) })
	return c
}

// Aimed gives cases for a statement, likeliest first: each field that guards it, alone and with the likelier ones.
func (g *Generator) Aimed(guards reach.Guards) iter.Seq[Case] {
	// Half go to the sample whose kind the place names, or else whose schema fits best.
	place := strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(guards.Place))
	fit := func(s *sampleGenerator) []float64 {
		_, score := s.index.read(guards.Fields)
		return []float64{float64(len(s.Kind.Kind) * min(1, strings.Count(place, strings.ToLower(s.Kind.Kind)))), score}
	}
	samples := slices.Clone(g.samples)
	slices.SortStableFunc(samples, func(a, b *sampleGenerator) int { return slices.Compare(fit(b), fit(a)) })
	streams := lists.Map(samples, func(s *sampleGenerator) iter.Seq[Case] { return s.aimed(guards, nil) })
	return InTurn(streams[0], InTurn(streams[1:]...))
}

// aimed keeps some edits in each case, unless it gives their fields other values.
func (g *sampleGenerator) aimed(guards reach.Guards, given []Edit) iter.Seq[Case] {
	const mostGuards, mostTurns = 6, 6
	return func(yield func(Case) bool) {
		fields, _ := g.index.read(guards.Fields)
		for turn := range mostTurns {
			var together []Edit
			for _, f := range lists.First(fields, mostGuards) {
				edits := g.edits(f, guards.Constants)
				if len(edits) == 0 {
					continue
				}
				alone := slices.Concat(f.switches(), []Edit{edits[turn%len(edits)]}, given)
				if c := g.with(alone); (given == nil || c.isValid()) && !yield(c) {
					return
				}
				if all := g.with(slices.Concat(together, alone)); all.isValid() {
					if together = all.Edits; !yield(all) {
						return
					}
				}
			}
		}
	}
}

// refusalWord matches a quoted value, a number, or a word that may be a field's path.
var refusalWord = regexp.MustCompile(`"[^" ]+"|'[^' ]+'|\b\d{1,4}\b|[A-Za-z][\w.]*\w`)

// Answers gives cases that add to a refused one the fields and the values that the refusal names.
func (g *Generator) Answers(c Case, refusal string) iter.Seq[Case] {
	guards, sent := reach.Guards{Fields: map[string]float64{}}, asJSON(c.Edits)
	for _, word := range refusalWord.FindAllString(strings.ReplaceAll(refusal, "[0]", ""), -1) {
		if number, err := strconv.ParseInt(word, 10, 64); err == nil {
			guards.Constants = append(guards.Constants, number)
		} else if text := strings.Trim(word, `"'`); text == word {
			guards.Fields[strings.ToLower(word)] = 1
		} else if !strings.Contains(sent, `"`+text+`"`) && !strings.ContainsAny(text, "<.") { // as in the names of the object and the webhook
			guards.Constants = append(guards.Constants, text)
		}
	}
	sample, _ := lists.Find(g.samples, func(s *sampleGenerator) bool { return s.Sample == c.Sample })
	return sample.aimed(guards, c.Edits)
}

// Broad gives cases that aim at nothing: the repository's examples, the fields from the top down, and the source's marks.
func (g *Generator) Broad() iter.Seq[Case] {
	return InTurn(lists.Map(g.samples, func(s *sampleGenerator) iter.Seq[Case] { return InTurn(s.fromExamples, s.eachField, g.eachMark(s)) })...)
}

func (g *sampleGenerator) fromExamples(yield func(Case) bool) {
	for _, example := range g.examples {
		var edits []Edit
		spec, _ := example["spec"].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(spec)) {
			count, _ := spec[key].(int64)
			if path := []string{"spec", key}; !reflect.DeepEqual(spec[key], valueAt(g.body, path)) && (count <= mostPods || !crd.IsScale(key)) {
				edits = append(edits, Edit{Path: path, First: spec[key]})
			}
		}
		if c := g.with(edits); c.isValid() && !yield(c) {
			return
		}
	}
}

// eachField stays out of Kubernetes' own types, which an operator mostly passes on whole.
func (g *sampleGenerator) eachField(yield func(Case) bool) {
	const deepest = 4
	for _, turn := range []int{0, 2} {
		for _, f := range g.fields {
			isInside := slices.ContainsFunc(f.path[:len(f.path)-1], func(key string) bool {
				known := g.realistic.of(key)
				return len(known) > 0 && slices.Contains([]string{"object", "array"}, typeOf(known[0]))
			})
			if isInside || len(f.path) > deepest {
				continue
			}
			if edits := g.edits(f, nil); len(edits) > 0 && !yield(g.with(append(f.switches(), edits[min(turn, len(edits)-1)]))) {
				return
			}
		}
	}
}

func (g *Generator) eachMark(s *sampleGenerator) iter.Seq[Case] {
	return slices.Values(lists.Map(g.marks, func(key string) Case {
		mark := func(kind string) Edit { return Edit{Path: []string{"metadata", kind, key}, First: "true", Second: "1"} }
		return s.with([]Edit{mark("annotations"), mark("labels")})
	}))
}

// Events gives each sample as it is, with each event that can happen to it.
func (g *Generator) Events() iter.Seq[Case] {
	return InTurn(lists.Map(g.samples, func(s *sampleGenerator) iter.Seq[Case] { return slices.Values(s.ownEvents()) })...)
}

// WithEvent adds one by chance to a case that has none. That costs no further object.
func (g *Generator) WithEvent(c Case) Case {
	if events := c.events(); c.Event == "" {
		c.Event = events[g.random.IntN(len(events))]
	}
	return c
}

// Mutations gives a number of cases that each join two or three of some others.
func (g *Generator) Mutations(kept []Case, n int) iter.Seq[Case] {
	return func(yield func(Case) bool) {
		for range n * min(1, len(kept)) {
			first := kept[g.random.IntN(len(kept))]
			edits := slices.Clone(first.Edits)
			for range 1 + g.random.IntN(2) {
				if other := kept[g.random.IntN(len(kept))]; other.Sample == first.Sample {
					edits = append(edits, other.Edits...)
				}
			}
			if c := (&sampleGenerator{Sample: first.Sample}).with(edits); c.isValid() && !yield(c) {
				return
			}
		}
	}
}

// InTurn takes one case from each stream, and then the next, until all have ended.
func InTurn(streams ...iter.Seq[Case]) iter.Seq[Case] {
	return func(yield func(Case) bool) {
		var open []func() (Case, bool)
		for _, stream := range streams {
			next, stop := iter.Pull(stream)
			defer stop()
			open = append(open, next)
		}
		for len(open) > 0 {
			next := open[0]
			c, more := next()
			if open = open[1:]; more {
				if open = append(open, next); !yield(c) {
					return
				}
			}
		}
	}
}
