package measure

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/result"
)

// Inventory is what a trial's scrapes and the tap show of the subject's structure.
type Inventory struct {
	// Reconciled has the controllers that ran, in start-up too.
	Watched, Controllers, Reconciled, Queues sets.Set[string]
	// Workers is by controller, and Handled, which covers all phases, by queue. Neither holds what is unknown.
	Workers, Handled map[string]float64
	// Deferred counts the reconciles that asked to be called again after a time.
	Deferred float64
	// OrphanedSeries counts, by metric, the deleted objects that a label of the last scrape still names. It is nil
	// if there is no such scrape of a subject at rest.
	OrphanedSeries map[string]float64
}

func takeInventory(t result.Trial, scraped scrapes) Inventory {
	in := Inventory{
		Watched: sets.New[string](), Controllers: sets.New[string](), Reconciled: sets.New[string](), Queues: sets.New[string](),
		Workers: map[string]float64{}, Handled: map[string]float64{},
	}
	allHandled := !scraped.unwired
	for _, p := range slices.Concat(t.ByProcess()...) {
		for _, span := range p.Spans {
			in.addControllers(scraped.pages[span.Last])
		}
		for _, n := range scraped.growth(source{reconcileTotal, "controller", []string{"requeue_after"}}, p) {
			in.Deferred += n
		}
		handled := scraped.growth(source{itemsHandled, "name", nil}, p)
		for name, items := range handled {
			in.Handled[name] += items
		}
		allHandled = allHandled && handled != nil
		if last := t.Phases[len(t.Phases)-1]; p.Name == last.Name && lastScrape(p) != "" && len(last.Outstanding) == 0 {
			own := seriesNaming(deletedNames(t), scraped.pages[lastScrape(p)])
			maps.Copy(own, in.OrphanedSeries)
			in.OrphanedSeries = own
		}
	}
	for _, p := range t.Phases {
		in.Watched.Insert(cmp.Or(p.API, &result.APICost{}).Watched...)
	}
	if !allHandled {
		in.Handled = nil
	}
	return in
}

func (in Inventory) addControllers(p page) {
	for name, reconciles := range p.By(reconcileTotal, "controller") {
		if in.Controllers.Insert(name); reconciles > 0 {
			in.Reconciled.Insert(name)
		}
	}
	maps.Copy(in.Workers, p.By(maxWorkers, "controller"))
	for _, family := range []string{"workqueue_depth", "workqueue_adds_total", itemsHandled} {
		maps.Copy(in.Queues, sets.KeySet(p.By(family, "name")))
	}
}

// Existing returns, for each of the plan's objects that exists at the end of a phase, the operation that created it.
func Existing(t result.Trial, phase int) []result.Operation {
	created := map[string][]result.Operation{} // Objects of two kinds may share a name.
	for _, p := range t.Phases[:phase+1] {
		for _, o := range t.Operations {
			switch own := created[o.Object]; {
			case o.Phase != p.Name:
			case o.Verb == "create":
				created[o.Object] = append(own, o)
			case o.Verb == "delete" && len(own) > 0:
				created[o.Object] = own[:len(own)-1]
			}
		}
	}
	return slices.Concat(slices.Collect(maps.Values(created))...)
}

// deletedNames has the names, without a namespace, of the plan's objects that are gone at the end.
func deletedNames(t result.Trial) sets.Set[string] {
	deleted := sets.New[string]()
	for _, o := range t.Operations {
		if o.Verb == "delete" {
			deleted.Insert(path.Base(o.Object))
		}
	}
	for _, o := range Existing(t, len(t.Phases)-1) {
		deleted.Delete(path.Base(o.Object))
	}
	return deleted
}

// seriesNaming counts, for each metric, the names that one of its labels holds.
func seriesNaming(names sets.Set[string], p page) map[string]float64 {
	counts := map[string]float64{}
	for family, series := range p.Metrics {
		named := sets.New[string]()
		for _, s := range series {
			for _, value := range s.Labels {
				if name := path.Base(value); names.Has(name) {
					named.Insert(name)
				}
			}
		}
		if histogram := strings.TrimSuffix(strings.TrimSuffix(family, "_sum"), "_count"); p.Metrics[histogram+"_sum"] != nil && p.Metrics[histogram+"_count"] != nil {
			family = histogram
		}
		if len(named) > 0 {
			counts[family] = max(counts[family], float64(len(named)))
		}
	}
	return counts
}
