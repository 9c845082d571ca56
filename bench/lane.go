package bench

import (
	"fmt"
	"path/filepath"

	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
)

// lane is what a trial cannot share with those that run at the same time. It serves one trial after another.
type lane struct {
	series *envtest.Series
	front  *webhook.Front
	// hooks has, by name, the sides that get a certificate.
	hooks       map[string]*webhook.Hooks
	historyFile string
}

// openLanes adds lanes until there are that many. The first has the caller's series, if there is one.
func (r *runner) openLanes(count int) error {
	for i := len(r.lanes); i < count; i++ {
		l := &lane{series: r.Series, historyFile: filepath.Join(r.scratch, fmt.Sprint(i, "-", result.HistoryFile))}
		if i > 0 || r.Series == nil {
			l.series = &envtest.Series{}
		}
		var err error
		if l.front, l.hooks, err = r.pointWebhooks(); err != nil {
			return err
		}
		l.series.Fresh = r.FreshPlanes || !r.sidesSharePlane(l)
		r.lanes = append(r.lanes, l)
	}
	return nil
}

// closeLanes closes all but the first few.
func (r *runner) closeLanes(keep int) {
	keep = min(keep, len(r.lanes))
	for _, l := range r.lanes[keep:] {
		if l.series != r.Series {
			_ = l.series.Close() // All that it can leave is a folder, which the next start clears.
		}
		l.front.Close()
	}
	r.lanes = r.lanes[:keep]
}
