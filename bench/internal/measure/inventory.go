package measure

import "net/http"

// Inventory is what a trial's scrapes and the tap show of the subject's structure.
type Inventory struct {
	// Watched, Controllers and Queues are sets of names. Reconciled has the controllers that ran, in start-up too.
	Watched, Controllers, Reconciled, Queues map[string]bool
	// Workers is by controller, and Handled, which covers all phases, by queue. Neither holds what is unknown.
	Workers, Handled map[string]float64
	// Deferred counts the reconciles that asked to be called again after a time.
	Deferred float64
	// OrphanedSeries counts, by metric, the deleted objects that still have a series at the end.
	OrphanedSeries map[string]float64
}

func (r *reader) inventory(all scrapes) {
	in := Inventory{
		Watched: map[string]bool{}, Controllers: map[string]bool{}, Reconciled: map[string]bool{}, Queues: map[string]bool{},
		Workers: map[string]float64{}, Handled: r.handled(all), OrphanedSeries: r.orphanedSeries(all),
	}
	for _, p := range r.Record.Phases {
		for _, span := range p.Spans {
			m := all[span.Last]
			for name, reconciles := range m.By(reconcileTotal, "controller") {
				if in.Controllers[name] = true; reconciles > 0 {
					in.Reconciled[name] = true
				}
			}
			for name, workers := range m.By("controller_runtime_max_concurrent_reconciles", "controller") {
				in.Workers[name] = workers
			}
			for _, family := range []string{"workqueue_depth", "workqueue_adds_total", itemsHandled} {
				for name := range m.By(family, "name") {
					in.Queues[name] = true
				}
			}
		}
		deferred, _ := all.growth(source{reconcileTotal, "controller", []string{"requeue_after"}}, p)
		for _, n := range deferred {
			in.Deferred += n
		}
		if p.API == nil {
			continue
		}
		for _, resource := range p.API.Watched {
			in.Watched[resource] = true
		}
		// An older record has no such list, and shows only the watches that carried something during a phase.
		for _, q := range p.API.Requests {
			if q.Verb == "watch" && q.Status == http.StatusOK {
				in.Watched[q.Resource] = true
			}
		}
	}
	r.Inventory = in
}

func (r *reader) handled(all scrapes) map[string]float64 {
	handled := map[string]float64{}
	for _, p := range r.Record.Phases {
		growth, ok := all.growth(source{family: itemsHandled, label: "name"}, p)
		if !ok || r.silent(all) {
			return nil
		}
		for name, items := range growth {
			handled[name] += items
		}
	}
	return handled
}
