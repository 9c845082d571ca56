package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

const (
	// The most that a side's map draws of each.
	maxSources, maxSinks, maxEdges = 20, 12, 24
	// maxNamed is the most entries in a list below a map.
	maxNamed = 8
)

func (m sideMap) parts() []*mapPart { return slices.Concat(m.sinks, m.sources, m.edges) }

// missingFrom returns the parts that another map lacks, and those that it has with other settings.
func (m sideMap) missingFrom(other sideMap) (missing, changed []*mapPart) {
	settings := map[[2]string][]string{}
	for _, p := range other.parts() {
		key := [2]string{p.noun, p.id}
		settings[key] = append(settings[key], p.setting)
	}
	for _, p := range m.parts() {
		if theirs, ok := settings[[2]string{p.noun, p.id}]; !ok {
			missing = append(missing, p)
		} else if !slices.Contains(theirs, p.setting) {
			p.was, changed = theirs[0], append(changed, p)
		}
	}
	return missing, changed
}

// mark marks how the map differs from another, and reports whether it does. Maps from different sources show
// different things, so what one lacks means nothing.
func (m sideMap) mark(other sideMap, onlyHere chart.Mark) bool {
	if m.Source != other.Source {
		return false
	}
	missing, changed := m.missingFrom(other)
	for _, p := range missing {
		p.Mark = onlyHere
	}
	for _, p := range changed {
		p.Mark = chart.Changed
	}
	return len(missing)+len(changed) > 0
}

// compare marks the map against an earlier side's, and says what marks on it cannot.
func (m sideMap) compare(reference sideMap, name string) []string {
	switch {
	case m.Source == "":
		return nil
	case m.Source != reference.Source:
		return []string{"Not compared with " + name + ", whose map does not have the same source."}
	}
	marked := m.mark(reference, chart.Added)
	gone, _ := reference.missingFrom(m)
	if !marked && len(gone) == 0 {
		return []string{"The same parts as " + name + "."}
	}
	// A handler is not listed when one of its ends is gone too.
	named := slices.DeleteFunc(slices.Clone(gone), func(p *mapPart) bool { return slices.Contains(gone, p.from) || slices.Contains(gone, p.to) })
	var notes []string
	for _, parts := range partition.By(named, func(p *mapPart) string { return p.noun }) {
		notes = append(notes, fmt.Sprintf("%s Removed %ss: %s.", chart.Removed, parts[0].noun, titles(parts)))
	}
	changed := slices.DeleteFunc(m.parts(), func(p *mapPart) bool { return p.Mark != chart.Changed })
	for _, parts := range first(partition.By(changed, func(p *mapPart) string { return p.was }), maxNamed) {
		which := titles(parts)
		if len(parts) > 3 {
			which = quantity.Tabular.Count(len(parts), parts[0].noun)
		}
		notes = append(notes, fmt.Sprintf("%s %s, before: %s.", chart.Changed, which, parts[0].was))
	}
	return notes
}

func titles(parts []*mapPart) string {
	var all []string
	for _, alike := range partition.By(parts, func(p *mapPart) string { return p.title }) {
		title := alike[0].title
		if len(alike) > 1 {
			title += fmt.Sprintf(" (%d)", len(alike))
		}
		all = append(all, title)
	}
	if len(all) > maxNamed {
		all = append(all[:maxNamed], fmt.Sprintf("and %d more", len(all)-maxNamed))
	}
	return strings.Join(all, ", ")
}

// graph keeps what fits. busiest is the work that fills a bar.
func (m sideMap) graph(busiest float64) chart.Graph {
	var g chart.Graph
	switch m.Source {
	case result.Registered:
		g.Columns = [3]string{"INFORMERS", "HANDLERS", "QUEUES, CONTROLLERS"}
	case result.Observed:
		g.Columns = [3]string{"WATCHED RESOURCES", "", "QUEUES, CONTROLLERS"}
	}
	sources, sinks := busiestParts(m.sources, maxSources), busiestParts(m.sinks, maxSinks)
	edges := first(slices.DeleteFunc(slices.Clone(m.edges), func(e *mapPart) bool {
		return !slices.Contains(sources, e.from) || e.to != nil && !slices.Contains(sinks, e.to)
	}), maxEdges)
	for _, p := range sources {
		g.Sources = append(g.Sources, p.Node)
	}
	for _, p := range sinks {
		if busiest > 0 {
			p.Share = p.work / busiest
		}
		g.Sinks = append(g.Sinks, p.Node)
	}
	for _, e := range edges {
		edge := chart.Edge{From: slices.Index(sources, e.from), To: chart.NoSink, Label: e.Name, Note: e.Details[0], Mark: e.Mark}
		if e.to != nil {
			edge.To = slices.Index(sinks, e.to)
		}
		g.Edges = append(g.Edges, edge)
	}
	drawn := slices.Concat(sources, sinks, edges)
	g.Footnotes = leftOut(slices.DeleteFunc(m.parts(), func(p *mapPart) bool { return slices.Contains(drawn, p) }))
	return g
}

// busiestParts keeps the n busiest parts, in their order. Among equals it prefers those that are marked.
func busiestParts(parts []*mapPart, n int) []*mapPart {
	ranked := slices.SortedStableFunc(slices.Values(parts), func(a, b *mapPart) int {
		return cmp.Or(cmp.Compare(b.work, a.work), cmp.Compare(b.Mark, a.Mark))
	})
	return slices.DeleteFunc(slices.Clone(parts), func(p *mapPart) bool { return !slices.Contains(first(ranked, n), p) })
}

func leftOut(parts []*mapPart) []string {
	var counts []string
	for _, alike := range partition.By(parts, func(p *mapPart) string { return p.noun }) {
		count := quantity.Tabular.Count(len(alike), alike[0].noun)
		if alike[0].Count != "" {
			count += " (the least busy)"
		}
		counts = append(counts, count)
	}
	if len(counts) == 0 {
		return nil
	}
	return []string{"Not drawn: " + strings.Join(counts, ", ") + ". topology.csv lists them all."}
}
