package calibrate

import (
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

const (
	replays, budgetReplays, wholeReplays = 1000, 200, 100

	maxAlarmShare = 0.02
	// minCaught is of regressions of twice their budget, and maxBlamed of those of half of it.
	minCaught, maxBlamed = 0.95, 0.05
)

// pool is the trials of an A/A run, from which other runs are dealt.
type pool struct {
	folder    *result.Folder
	trials    []*measure.Trial
	headlines []result.Row
	// budgets has the default gate's for each headline.
	budgets []float64
	random  *rand.Rand
}

func newPool(folder *result.Folder, trials []*measure.Trial) *pool {
	p := &pool{folder: folder, trials: trials, headlines: judge.Headlines(trials), random: rand.New(rand.NewPCG(1, 1))}
	budgets := bench.DefaultGate().Budgets
	for _, row := range p.headlines {
		p.budgets = append(p.budgets, budgets[slices.IndexFunc(budgets, func(b result.Budget) bool { return b.Metric == row.Metric })].Max)
	}
	return p
}

// deal makes new rounds of the trials. The first keeps its two, since in any run it is the one that runs alone,
// and untimed trials stay last.
func (p *pool) deal() (sides [2][]*measure.Trial) {
	trials := slices.Clone(p.trials)
	timed := len(measure.Able(trials, measure.P50))
	for _, part := range [][]*measure.Trial{trials[:2], trials[2:timed], trials[timed:]} {
		p.random.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
	}
	for i, t := range trials {
		dealt := *t
		dealt.Record.Side, dealt.Record.Round = p.folder.Run.Sides[i%2].Name, i/2+1
		sides[i%2] = append(sides[i%2], &dealt)
	}
	return sides
}

// replayed is how a run ended, as far as its headline rows decide that.
type replayed struct {
	rounds                      int
	alarm, failed, inconclusive bool
}

func (p *pool) replay(sides [2][]*measure.Trial, gate bool) replayed {
	var gated []result.Row
	if gate {
		gated = p.headlines
	}
	for n := judge.FirstLook; ; n++ {
		c, r := judge.Design{MaxRounds: rounds}.Compare(sides[0][:n], sides[1][:n]), replayed{rounds: n}
		for _, row := range c.Budgets(gated, p.budgets) {
			r.failed, r.inconclusive = r.failed || row.Status.Fails(), r.inconclusive || row.Status == result.Undecided
		}
		if n == rounds || len(c.Pending(p.headlines, gated, p.budgets, r.failed)) == 0 {
			r.alarm = slices.ContainsFunc(c.Corrected(p.headlines), wording.Significant)
			return r
		}
	}
}

func (p *pool) checkFalseAlarms(b *testing.B) {
	for _, gate := range []bool{false, true} {
		alarms, total := 0, 0
		for range replays {
			r := p.replay(p.deal(), gate)
			if total += r.rounds; r.alarm || r.failed || r.inconclusive {
				alarms++
			}
		}
		b.Logf("replays with gate=%t: %d of %d have a false verdict or would not exit 0; %.1f rounds on average", gate, alarms, replays, float64(total)/replays)
		if alarms > maxAlarmShare*replays {
			b.Errorf("that is over %g%%", 100*maxAlarmShare)
		}
	}
}

// checkWholeRuns also has violations, behaviour, findings and leaks judged, which takes far longer.
func (p *pool) checkWholeRuns(b *testing.B) {
	g, alarms := NewWithT(b), 0
	var reviewer analysis.Reviewer
	for range wholeReplays {
		sides := p.deal()
		f := &result.Folder{Dir: p.folder.Dir, Run: p.folder.Run}
		f.Run.Gate, f.Run.Adaptive = bench.DefaultGate(), &result.Adaptive{MaxRounds: rounds, Ended: result.EndedKnown}
		for pending, n := true, judge.FirstLook; pending && n <= rounds; n++ {
			f.Run.Trials, f.Trials = n, nil
			for _, t := range slices.Concat(sides[0][:n], sides[1][:n]) {
				f.Trials = append(f.Trials, t.Record)
			}
			outlook, err := reviewer.Review(f)
			g.Expect(err).NotTo(HaveOccurred())
			pending = len(outlook.Pending) > 0
		}
		s, err := analysis.Summarize(f)
		g.Expect(err).NotTo(HaveOccurred())
		if s.Gate.Outcome != result.GatePassed || len(s.Behaviour) > 0 || slices.ContainsFunc(s.Findings, func(f result.SideFinding) bool { return f.New }) ||
			slices.ContainsFunc(s.Metrics, func(m result.Metric) bool { return m.Headline && wording.Significant(m.Values[1]) }) {
			b.Logf("after %d rounds: %q %q", f.Run.Trials, s.Opening, s.Gate.Notes)
			alarms++
		}
	}
	b.Logf("whole replays: %d of %d have a false verdict or would not exit 0", alarms, wholeReplays)
	if alarms > maxAlarmShare*wholeReplays {
		b.Errorf("that is over %g%%", 100*maxAlarmShare)
	}
}

// checkBudgets raises one row of the second side at a time.
func (p *pool) checkBudgets(b *testing.B) {
	for i, row := range p.headlines {
		if len(measure.Able(p.trials, row.Metric)) < len(p.trials) {
			continue // A run would add timed rounds for it, and the pool has no more.
		}
		// A gate allows the metric's minimum size in any case, which for a small figure is more than its budget.
		budget := max(p.budgets[i], measure.FamilyOf(row.Metric).MinSize.Absolute / *judge.Describe(p.trials, row).Median)
		caught, blamed := p.shareThatFails(row, 1+2*budget), p.shareThatFails(row, 1+budget/2)
		b.Logf("%s at %s, allowed %.0f%%: twice that fails %.1f%% of the time, and half %.1f%%", row.Metric, row.Phase, 100*budget, 100*caught, 100*blamed)
		if caught < minCaught || blamed > maxBlamed {
			b.Errorf("the targets are at least %g%% and at most %g%%", 100*minCaught, 100*maxBlamed)
		}
	}
}

func (p *pool) shareThatFails(row result.Row, factor float64) float64 {
	failed := 0.0
	for range budgetReplays {
		sides := p.deal()
		for i, t := range sides[1] {
			if value, ok := t.Value(row.Metric, row.Phase); ok {
				sides[1][i] = t.With(row.Metric, row.Phase, factor*value)
			}
		}
		if p.replay(sides, true).failed {
			failed++
		}
	}
	return failed / budgetReplays
}
